import contextlib
import io
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageFilter

from lesionseg.data.decode import rle_png
from lesionseg.data.decode.legend import Legend
from lesionseg.data.decode.masks import read_drawing
from lesionseg.data.decode.png import distinct_rows
from lesionseg.data.decode.rle import RLE
from lesionseg.errors import UserError
from tests.support import encoded, generated

PICTURE, CLEAN = generated(1)
MASK = np.asarray(CLEAN) > 0
masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12))


def decode(content):
    drawing = read_drawing(content, "mask")
    return Legend([drawing], as_usual=True).outline(drawing, "mask", check=False).mask()


def painted(skin, lesion, dtype=np.uint8):
    return Image.fromarray(np.array([skin, lesion], dtype)[MASK.astype(int)])


def paletted(colours, indices=(0, 1)):
    image = painted(*indices).convert("P")
    image.putpalette(colours)
    return image


EXACT = {
    "0/1": encoded(painted(0, 1)),
    "1/2": encoded(painted(1, 2)),
    "one bit": encoded(CLEAN.convert("1"), "BMP"),
    "fax": encoded(CLEAN.convert("1"), "TIFF", compression="group4"),
    "gif": encoded(CLEAN, "GIF"),
    "16-bit 0/1": encoded(painted(0, 1, np.uint16)),
    "16-bit 0/256": encoded(painted(0, 256, np.uint16)),
    "32-bit": encoded(painted(0, 70_000, np.int32), "TIFF"),
    "float": encoded(painted(0, 1, np.float32), "TIFF"),
    "rgb 0/1": encoded(painted((0, 0, 0), (1, 1, 1))),
    "faint blue": encoded(painted((0, 0, 0), (0, 0, 1))),
    "red on white": encoded(painted((255, 255, 255), (255, 0, 0))),
    "viridis": encoded(painted((68, 1, 84, 255), (253, 231, 37, 255))),
    "opaque rgba": encoded(CLEAN.convert("RGBA")),
    "black on clear": encoded(painted((0, 0, 0, 0), (0, 0, 0, 255))),
    "black on clear white": encoded(painted((255, 255, 255, 0), (0, 0, 0, 255))),
    "half-clear green": encoded(painted((0, 0, 0, 0), (0, 255, 0, 128))),
    "grey with alpha": encoded(painted((255, 0), (255, 255))),
    "blank palette": encoded(paletted([0] * 6)),
    "red palette": encoded(paletted([0, 0, 0, 128, 0, 0])),
    "palette with white first": encoded(paletted([255, 255, 255, 0, 0, 0], (1, 0))),
    "palette with clear skin": encoded(paletted([255, 255, 255, 0, 0, 90]), transparency=0),
    "lossless webp": encoded(painted((0, 0, 0), (0, 0, 128)), "WEBP", lossless=True),
}
SOFT = {
    "jpeg": encoded(CLEAN, "JPEG", quality=90),
    "poor jpeg": encoded(CLEAN, "JPEG", quality=20),
    "red jpeg": encoded(painted((0, 0, 0), (255, 0, 0)), "JPEG"),
    "jpeg saved as png": encoded(Image.open(io.BytesIO(encoded(CLEAN, "JPEG")))),
    "webp": encoded(CLEAN, "WEBP"),
    "antialiased": encoded(CLEAN.filter(ImageFilter.GaussianBlur(1))),
    "antialiased layer": encoded(
        Image.merge("LA", (Image.new("L", CLEAN.size), CLEAN.filter(ImageFilter.GaussianBlur(1))))
    ),
    "soft float": encoded(
        Image.fromarray(np.asarray(CLEAN.filter(ImageFilter.GaussianBlur(1)), np.float32) / 255),
        "TIFF",
    ),
}


@pytest.mark.parametrize("form", EXACT)
def test_two_valued_forms_give_the_same_mask(form):
    assert np.array_equal(decode(EXACT[form]), MASK)


@pytest.mark.parametrize("form", SOFT)
def test_soft_edges_move_only_a_few_pixels(form):
    assert (decode(SOFT[form]) != MASK).sum() < 0.01 * MASK.sum()


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "P"])
def test_empty_and_full_masks(mode):
    assert not decode(encoded(Image.new("L", (9, 7), 0).convert(mode))).any()
    assert decode(encoded(Image.new("L", (9, 7), 255).convert(mode))).all()


def with_third_class(values):
    levels = np.array(values, np.uint8)[MASK.astype(int)]
    levels[4:44, 4:44] = values[2]
    return Image.fromarray(levels)


@pytest.mark.parametrize(
    "content",
    [
        encoded(with_third_class([0, 1, 2])),
        encoded(with_third_class([0, 255, 3])),
        encoded(with_third_class([(0, 0, 0), (128, 0, 0), (0, 128, 0)])),
        encoded(with_third_class([0, 255, 128]), "JPEG"),
        encoded(PICTURE),
        encoded(PICTURE.convert("L"), "JPEG"),
    ],
    ids=["labels", "faint class", "colours", "jpeg classes", "photograph", "grey photograph"],
)
def test_what_is_not_binary_is_refused(content):
    with pytest.raises(UserError, match="mask: not a binary mask"):
        decode(content)


def test_a_zero_one_mask_that_jpeg_has_ruined_is_refused():
    with pytest.raises(UserError, match="JPEG"):
        decode(encoded(painted(0, 1), "JPEG"))


@given(st.integers(0, len(EXACT["0/1"]) - 40), st.booleans())
def test_a_damaged_png_is_refused_or_still_right(position, cut):
    content = bytearray(EXACT["0/1"])
    content[position] ^= 0x10
    with contextlib.suppress(UserError):
        assert np.array_equal(decode(bytes(content[:position] if cut else content)), MASK)


@given(masks)
def test_outline_holds_any_mask(mask):
    outline = RLE.of(mask)
    assert np.array_equal(outline.mask(), mask)
    assert outline.area == mask.sum()
    assert np.array_equal(decode(encoded(Image.fromarray(mask))), mask)


@given(masks)
def test_a_large_mask_is_read_from_its_distinct_rows(mask):
    large = mask.repeat(800 // mask.shape[0], axis=0).repeat(800 // mask.shape[1], axis=1)
    assert np.array_equal(decode(encoded(Image.fromarray(large).convert("L"))), large)


@given(masks, st.sampled_from([1, 3, 5]))
def test_resizing_samples_pixel_centres(mask, scale):
    large = np.zeros((mask.shape[0] * scale, mask.shape[1] * scale), bool)
    large[scale // 2 :: scale, scale // 2 :: scale] = mask
    assert np.array_equal(RLE.of(large).resized(mask.shape), mask)


def test_real_mask_as_tools_save_it(real_data):
    clean = np.asarray(Image.open(real_data / "inputs/masks/clean.png")) > 0
    files = list((real_data / "inputs/masks").iterdir())
    assert len(files) > 5
    for path in files:
        assert (decode(path.read_bytes()) != clean).sum() <= (5 if path.suffix == ".jpg" else 0), (
            path
        )
    for name in ("photo-as-mask.png", "three-class-mask.png"):
        with pytest.raises(UserError, match="not a binary mask"):
            decode((real_data / "inputs/broken" / name).read_bytes())


@given(st.integers(0, 10_000))
def test_dropping_repeated_rows_changes_no_pixel_under_any_filter(seed):
    generator = np.random.default_rng(seed)
    rows = generator.integers(256, size=(12, 6), dtype=np.uint8)
    rows[generator.random(12) < 0.7] = 0
    rows[:, generator.random(6) < 0.6] = 0
    rows[:, 0] = generator.integers(5, size=12)
    chunks = rle_png.chunk(b"IDAT", zlib.compress(rows.tobytes())) + rle_png.chunk(b"IEND", b"")
    whole = rle_png.header((12, 5)) + chunks
    restored = np.repeat(*distinct_rows(whole, (12, 5)), axis=0)
    assert np.array_equal(restored, np.asarray(Image.open(io.BytesIO(whole))))
