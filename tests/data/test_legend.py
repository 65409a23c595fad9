"""What a mask's values mean follows from the whole dataset."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

from lesionseg.data.decode.legend import Legend
from lesionseg.data.decode.masks import read_drawing
from lesionseg.data.decode.strokes import filled
from lesionseg.errors import UserError
from tests.support import encoded

SIZE = (128, 96)


def ellipse(box, **how):
    picture = Image.new("1", SIZE)
    ImageDraw.Draw(picture).ellipse(box, **(how or {"fill": 1}))
    return np.asarray(picture)


INNER = [ellipse((20 + 5 * n, 15 + 3 * n, 70 + 9 * n, 60 + 5 * n)) for n in range(4)]
AT_FRAME, HUGE = ellipse((-20, -10, 60, 70)), ellipse((-12, -12, 140, 108))
EMPTY = np.zeros(SIZE[::-1], bool)
MASKS = [*INNER, AT_FRAME, HUGE, EMPTY]


def painted(mask, skin, lesion, dtype=np.uint8):
    return Image.fromarray(np.array([skin, lesion], dtype)[mask.astype(int)])


def read(files, *lesion):
    drawings = [read_drawing(content, str(at)) for at, content in enumerate(files)]
    legend = Legend(drawings, lesion)
    return [
        filled(legend.outline(drawing, f"mask {at}"), f"mask {at}").mask()
        for at, drawing in enumerate(drawings)
    ]


def assert_read_as(files, masks, *lesion, wrong=0.0):
    for at, (found, mask) in enumerate(zip(read(files, *lesion), masks, strict=True)):
        assert (found != mask).sum() <= wrong * mask.sum(), at


levels = st.sampled_from([0, 1, 2, 255]) | st.integers(0, 255)
colours = st.tuples(levels, levels, levels)


@given(levels, levels, st.sampled_from(["PNG", "BMP", "TIFF", "GIF"]))
def test_any_two_levels_either_way_round(skin, lesion, kind):
    assume(skin != lesion)
    assert_read_as([encoded(painted(mask, skin, lesion), kind) for mask in MASKS], MASKS)


@given(colours, colours, st.sampled_from(["RGB", "RGBA", "P"]))
def test_any_two_colours(skin, lesion, mode):
    assume(skin != lesion)
    pictures = [painted(mask, skin, lesion) for mask in MASKS]
    pictures = [p.quantize() if mode == "P" else p.convert(mode) for p in pictures]
    assert_read_as(list(map(encoded, pictures)), MASKS)


@given(st.integers(0, 65535), st.integers(0, 65535), st.sampled_from([np.uint16, np.float32]))
def test_any_two_deep_levels(skin, lesion, dtype):
    assume(skin != lesion)
    assert_read_as([encoded(painted(m, skin, lesion, dtype), "TIFF") for m in MASKS], MASKS)


@settings(max_examples=25)
@given(colours, colours, st.booleans())
def test_any_two_clearly_different_colours_with_soft_edges(skin, lesion, is_jpeg):
    assume(abs(np.subtract(skin, lesion) @ [0.3, 0.59, 0.11]) > 60)
    pictures = [painted(mask, skin, lesion) for mask in MASKS]
    files = [
        encoded(p, "JPEG", quality=90) if is_jpeg else encoded(p.filter(ImageFilter.BoxBlur(1)))
        for p in pictures
    ]
    assert_read_as(files, MASKS, wrong=0.03)


@pytest.mark.parametrize("skin", [0, 255])
def test_each_diagnosis_may_have_its_own_value(skin):
    paints = [1, 2, 3, 1, 2, 4, 1]
    assert_read_as(
        [encoded(painted(m, skin, p)) for m, p in zip(MASKS, paints, strict=True)], MASKS
    )


def test_two_tools_may_have_saved_one_dataset():
    ways = [((0,) * 3, (255,) * 3), ((255,) * 3, (255, 0, 0)), ((0,) * 4, (0, 0, 255, 128))]
    masks = MASKS[:-1] * len(ways)
    files = [encoded(painted(mask, *way)) for way in ways for mask in MASKS[:-1]]
    assert_read_as(files, masks)


@pytest.mark.parametrize("mask", [INNER[0], AT_FRAME, ellipse((-30, 20, 160, 70))])
@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_one_inverted_mask_is_refused_even_if_its_lesion_meets_the_frame(mask, kind):
    files = [encoded(painted(one, 0, 255), kind) for one in (*INNER, ~mask)]
    with pytest.raises(UserError, match="mask 4: it looks inverted"):
        read(files)
    assert_read_as(files, [*INNER, ~mask], "255", wrong=0.02)


@pytest.mark.parametrize(
    ("values", "name"), [((0, 1, 2), "1"), (((0, 0, 0), (128, 0, 0), (0, 128, 0)), "#800000")]
)
def test_of_several_classes_the_user_names_the_lesion(values, name):
    ruler = ellipse((0, 85, 40, 95))
    files = [encoded(Image.fromarray(np.uint8(values)[mask + 2 * ruler])) for mask in INNER]
    with pytest.raises(UserError, match=r"several classes.*data\.lesion"):
        read(files)
    with pytest.raises(UserError, match="no mask holds '7'"):
        read(files, "7")
    assert_read_as(files, INNER, name)


@pytest.mark.parametrize("box", [(20, 15, 90, 80), (-20, -10, 60, 70), (50, 40, 76, 62)])
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("values", [(0, 255), (255, 0)])
def test_a_line_around_the_lesion_is_filled(box, width, values):
    line = ellipse(box, outline=1, width=width)
    assert_read_as([encoded(painted(line, *values))] * 2, [ellipse(box)] * 2, wrong=0.02)


def test_an_open_line_is_refused_and_a_lesion_with_a_hole_is_kept():
    line = ellipse((20, 15, 90, 80), outline=1, width=2) & ~ellipse((10, 40, 30, 55))
    with pytest.raises(UserError, match="not closed"):
        read([encoded(painted(line, 0, 255))])
    ring = ellipse((20, 15, 90, 80)) & ~ellipse((40, 35, 70, 60))
    assert_read_as([encoded(painted(ring, 0, 255))], [ring])


def test_a_ragged_ring_that_isic_published_is_not_taken_for_a_line(real_data):
    (file,) = (real_data / "data/isic2017-small").glob("*/ISIC_0015353_segmentation.png")
    assert_read_as([file.read_bytes()], [np.asarray(Image.open(file)) > 128])


@pytest.mark.parametrize("grey", [40, 128, 200])
def test_a_grey_line_at_the_frame_is_not_a_class(grey):
    pictures = [np.array(painted(mask, 0, 255)) for mask in (*INNER, EMPTY)]
    for picture in pictures:
        picture[:, -1] = grey
    assert_read_as([encoded(Image.fromarray(picture)) for picture in pictures], [*INNER, EMPTY])


@pytest.mark.parametrize(("skin", "lesion"), [(0, 255), (255, 0)])
@pytest.mark.parametrize("width", [1, 3])
def test_a_line_around_the_frame_is_neither_skin_nor_lesion(skin, lesion, width):
    masks = INNER + [EMPTY] * (skin == 0)
    framed = [np.pad(m[width:-width, width:-width], width, constant_values=True) for m in masks]
    assert_read_as([encoded(painted(mask, skin, lesion)) for mask in framed], masks)


def test_a_lesion_that_all_but_fills_the_frame_keeps_its_margin():
    masks = [*INNER, np.pad(~EMPTY[2:-2, 2:-2], 2)]
    assert_read_as([encoded(painted(mask, 0, 255)) for mask in masks], masks)
