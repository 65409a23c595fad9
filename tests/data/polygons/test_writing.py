import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools.coco import COCO

from lesionseg.data.decode.images import encode
from lesionseg.data.decode.polygons import coco, labelme, marks
from lesionseg.data.decode.polygons.tracing import trace
from lesionseg.data.decode.rle import RLE
from tests.data.polygons.exports import FORMATS, PHOTOGRAPH, SIZE, jaccard, outlines

ROWS, COLUMNS = np.mgrid[: SIZE[0], : SIZE[1]]
FROM_CENTRE = np.hypot(ROWS - 30, COLUMNS - 30)
# A ring with an island in it, and a lesion that the frame cuts off.
MASK = ((FROM_CENTRE < 26) & (FROM_CENTRE > 10)) | (FROM_CENTRE < 5) | (COLUMNS - ROWS > 65)
WRITERS = {
    "COCO": lambda traced: coco.document({"a.jpg": traced}),
    "LabelMe": lambda traced: labelme.document("a.jpg", traced),
}
both = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


def read(document, size=SIZE):
    photograph = encode(Image.new("L", size[::-1]), "JPEG")
    return outlines({"a.jpg": photograph, "a.json": document})["a.jpg"]


@both
def test_holes_and_several_lesions_read_back(write):
    outline = read(write(trace(RLE.of(MASK))))
    assert jaccard(outline.mask.mask(), MASK) > 0.98 and outline.origin == "prediction"


@both
@given(mask=arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)))
def test_any_mask_reads_back_as_an_untouched_prediction(write, mask):
    for scale in (1, 16):
        large = np.kron(mask, np.ones((scale, scale), bool))
        outline = read(write(trace(RLE.of(large))), large.shape)
        assert outline.origin == "prediction" and bool(outline.mask.area) == mask.any()
    assert (outline.mask.mask() != large).sum() <= 0.05 * large.sum()


@both
def test_real_masks_read_back_from_few_points(write, real_data):
    for file in sorted((real_data / "data/isic2017-validation-masks").glob("*.png"))[::50]:
        mask = np.asarray(Image.open(file)) > 128
        traced = trace(RLE.of(mask))
        assert jaccard(read(write(traced), mask.shape).mask.mask(), mask) > 0.99
        assert len(traced.around_pixels[0]) < 400


def test_pycocotools_imports_the_file(tmp_path):
    images = {"a.jpg": trace(RLE.of(MASK)), "bare.jpg": trace(RLE.of(MASK & False))}
    (tmp_path / "coco.json").write_text(json.dumps(coco.document(images)))
    dataset = COCO(tmp_path / "coco.json")
    lesions = dataset.imgToAnns[1]
    assert len(lesions) == 3 and len(dataset.imgs) == 2 and not dataset.imgToAnns[2]
    assert jaccard(np.any([dataset.annToMask(one) for one in lesions], axis=0), MASK) > 0.98
    assert sum(one["area"] for one in lesions) == MASK.sum()


EDITS = {
    "none": lambda rings: rings,
    "reordered": lambda rings: [ring[::-1] for ring in rings[::-1]],
    "a point moved": lambda rings: [
        *rings[:-1],
        [np.add(rings[-1][0], 1).tolist(), *rings[-1][1:]],
    ],
    "a point deleted": lambda rings: [*rings[:-1], rings[-1][1:]],
    "a lesion deleted": lambda rings: rings[:-1],
    "all moved": lambda rings: [np.add(ring, [-1, 0]).tolist() for ring in rings],
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", FORMATS)
def test_the_mark_survives_a_tool_that_keeps_only_coordinates_until_a_person_edits(name, edit):
    rings = EDITS[edit]([ring.tolist() for ring in trace(RLE.of(MASK)).around_pixels])
    files = FORMATS[name]([("lesion", ring) for ring in rings], SIZE)
    origin = outlines({"a.jpg": PHOTOGRAPH} | files)["a.jpg"].origin
    assert origin == ("prediction" if edit in ("none", "reordered") else "corrected")


@both
@pytest.mark.parametrize("mask", [MASK, MASK & False])
def test_a_reviewed_mask_is_no_longer_a_prediction(write, mask):
    assert read(write(trace(RLE.of(mask), reviewed=True))).origin == "corrected"


@pytest.mark.parametrize("change", [{"flags": {"accepted": True}}, {"shapes": []}])
def test_a_decision_made_in_labelme_is_kept_and_beats_the_untouched_coco_file(change):
    untouched, decided = (write(trace(RLE.of(MASK))) for write in WRITERS.values())
    assert marks.is_untouched(json.dumps(decided).encode())
    decided |= change
    assert not marks.is_untouched(json.dumps(decided).encode()) and not marks.is_untouched(b"[")
    outline = outlines({"a.jpg": PHOTOGRAPH, "coco.json": untouched, "a.json": decided})["a.jpg"]
    assert outline.origin == "corrected" and bool(outline.mask.area) == bool(decided["shapes"])
