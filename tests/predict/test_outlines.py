import io
import zlib

import cv2
import deflate
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, PngImagePlugin

from lesionseg.data.decode import rle_png
from lesionseg.data.decode.rle import RLE
from lesionseg.data.predicted.stamp import MARK, read_outline, stamped_png, status_of
from lesionseg.inference.postprocess import confidence, logit, to_outline
from tests.predict.support import edited, released_png

SIZES = st.tuples(st.integers(1, 90), st.integers(1, 900))
BOX = np.pad(np.ones((20, 30), bool), 15)


@given(st.integers(0, 10**6), array_shapes(min_dims=2, max_dims=2, max_side=20), SIZES)
def test_an_outline_is_where_the_enlarged_logits_pass_the_threshold(seed, shape, size):
    random = np.random.default_rng(seed)
    logits, margin = random.normal(0, 3, shape).astype(np.float32), random.normal()
    excess = cv2.resize(logits, size[::-1]) - (logit(0.4) - margin)
    outline = to_outline(logits, size, 0.4, margin)
    clear = abs(excess) > 1e-4
    assert np.array_equal(outline.mask()[clear], (excess > 0)[clear])
    assert np.array_equal(outline.edges, RLE.of(outline.mask()).edges)


@given(arrays(np.float32, (4, 5), elements=st.sampled_from([-1.0, 0.0, 1.0])))
def test_a_logit_exactly_at_the_threshold_is_skin(logits):
    for size in [(4, 5), (8, 10)]:
        expected = cv2.resize(logits, size[::-1]) > 0
        assert np.array_equal(to_outline(logits, size, 0.5).mask(), expected)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)), st.integers(1, 520))
def test_a_png_holds_exactly_its_mask(blocks, stretch):
    mask = np.repeat(blocks, stretch, axis=1)
    stream = rle_png.pixels(RLE.of(mask))[8:-16]
    rows = np.pad(mask * np.uint8(255), [(0, 0), (1, 0)]).tobytes()
    assert zlib.decompress(stream) == deflate.zlib_decompress(stream, len(rows)) == rows
    picture = Image.open(io.BytesIO(stamped_png(RLE.of(mask))))
    assert picture.mode == "L" and np.array_equal(picture, 255 * mask)
    assert read_outline(stamped_png(RLE.of(mask)), "a").hash == RLE.of(mask).hash


def test_confidence_follows_how_sharp_the_edge_is_and_finding_nothing_is_doubtful():
    ramp = np.linspace(-1, 1, 400, dtype=np.float32).reshape(20, 20)
    none, sharp, vague, nearly = (
        confidence(logits, 0.5) for logits in (ramp - 9, 50 * ramp, 4 * ramp, ramp - 1.5)
    )
    assert 1 > sharp > vague > nearly == none == 0


@pytest.mark.parametrize("level", [1, 6])
def test_a_mask_says_whether_a_person_has_touched_it(level):
    for content in (stamped_png(RLE.of(BOX)), released_png(BOX)):
        assert status_of(content) == "predicted"
        changed = edited(content, compress_level=level)
        assert MARK in changed and status_of(changed) == "corrected"
    assert status_of(stamped_png(RLE.of(BOX), "accepted")) == "accepted"
    assert status_of(edited(stamped_png(RLE.of(BOX)), change=False)) == "predicted"
    assert status_of(edited(stamped_png(RLE.of(BOX)), pnginfo=PngImagePlugin.PngInfo())) is None
