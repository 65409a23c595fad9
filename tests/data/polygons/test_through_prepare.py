import base64
import json

import numpy as np
import pytest

from lesionseg.data.decode.polygons.tracing import trace
from lesionseg.data.decode.rle import RLE
from lesionseg.errors import UserError
from tests.data.polygons.exports import (
    FORMATS,
    coco_file,
    entries,
    labelme_file,
    labelme_shape,
    roi,
)
from tests.support import encoded, generated, lesionseg, prepared, write_files, zipped

SIZE = (96, 128)
PAIRS = [[picture.resize(SIZE[::-1]) for picture in generated(number)] for number in range(6)]
MASKS = [np.asarray(mask) > 127 for _, mask in PAIRS]
PREDICTED = [trace(RLE.of(mask)).around_pixels[0] for mask in MASKS]
DRAWN = [ring.round().tolist() for ring in PREDICTED]
PHOTOGRAPHS = {f"mole {n}.jpg": encoded(pair[0], "JPEG") for n, pair in enumerate(PAIRS)}
RULER = [[2, 2], [20, 3], [9, 12]]


def contents(files):
    return {str(file.path): file.read() for file in entries(files)}


def each_in_a_folder(export):
    files = {}
    for number, photograph in enumerate(PHOTOGRAPHS.values()):
        own = export([("mole", DRAWN[number]), ("ruler", RULER)], SIZE) | {"a.jpg": photograph}
        files |= {f"mole {number}/{name}": value for name, value in own.items()}
    return files


def roi_sets():
    return PHOTOGRAPHS | {
        f"rois/mole {n}_RoiSet.zip": zipped({"mole.roi": roi(ring), "ruler.roi": roi(RULER)})
        for n, ring in enumerate(DRAWN)
    }


def embedded():
    return {
        name.replace(".jpg", ".json"): labelme_file(
            labelme_shape(ring, label="mole"),
            labelme_shape(RULER, label="ruler"),
            path=name,
            size=SIZE,
            imageData=base64.b64encode(photograph).decode(),
        )
        for ring, (name, photograph) in zip(DRAWN, PHOTOGRAPHS.items(), strict=True)
    }


EXPORTS = {name: each_in_a_folder(export) for name, export in FORMATS.items()} | {
    "RoiSet": roi_sets(),
    "embedded": embedded(),
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("is_zipped", [False, True])
def test_an_export_is_a_dataset_once_its_class_is_named(tmp_path, name, is_zipped):
    files = contents(EXPORTS[name])
    write_files(tmp_path / "photos", {"export.zip": zipped(files)} if is_zipped else files)
    with pytest.raises(UserError, match="several classes"):
        prepared(tmp_path)
    fractions = [
        float(row["lesion_fraction"]) for row in prepared(tmp_path, lesion="mole").values()
    ]
    assert sorted(fractions) == pytest.approx(sorted(mask.mean() for mask in MASKS), rel=0.12)


def coco_of(rings):
    shapes = [[("mole", [np.ravel(ring).tolist()])] if len(ring) else [] for ring in rings]
    return coco_file(dict(zip(PHOTOGRAPHS, shapes, strict=False)), SIZE)


def test_listed_with_no_shape_is_bare_skin_and_unlisted_is_unpaired(tmp_path):
    write_files(tmp_path / "photos", contents(PHOTOGRAPHS | {"c.json": coco_of([*DRAWN[:4], []])}))
    with pytest.raises(UserError, match=r"mole 5\.jpg"):
        prepared(tmp_path)
    rows = prepared(tmp_path, unpaired="skip")
    assert len(rows) == 5 and float(rows["mole 4"]["lesion_fraction"]) == 0


def test_an_untouched_prediction_that_came_back_from_a_tool_is_left_out(tmp_path):
    export = coco_of([*DRAWN[:5], PREDICTED[5]])
    write_files(tmp_path / "photos", contents(PHOTOGRAPHS | {"c.json": export}))
    assert sorted(prepared(tmp_path)) == [f"mole {number}" for number in range(5)]


def test_polygons_accepted_where_predict_wrote_them_are_the_dataset(tmp_path):
    write_files(tmp_path / "originals", PHOTOGRAPHS)
    lesionseg(tmp_path, "predict", "starter", "originals", "--out", "photos", "--labelme", "--coco")
    for number in range(5):
        path = tmp_path / f"photos/mole {number}.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"flags": {"accepted": True}}))
    assert sorted(prepared(tmp_path)) == [f"mole {number}" for number in range(5)]


def test_a_format_that_is_not_read_is_named(tmp_path):
    write_files(tmp_path / "photos", PHOTOGRAPHS | {"annotations.xml": b"<annotations>"})
    with pytest.raises(UserError, match=r"CVAT XML.*COCO") as caught:
        prepared(tmp_path)
    assert "without a mask" not in str(caught.value)
