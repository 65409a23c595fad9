import base64
import json
import re
from pathlib import PurePosixPath

import numpy as np
import pytest
import roifile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageDraw
from pycocotools import mask as cocotools

from lesionseg.data.decode import polygons
from lesionseg.data.decode.images import TURNS, encode
from lesionseg.data.decode.rle import RLE
from lesionseg.data.fetch.archives import Entry
from lesionseg.errors import UserError
from tests.data.polygons.exports import (
    FORMATS,
    HEIGHT,
    LESION,
    OTHER,
    PHOTOGRAPH,
    SIZE,
    WIDTH,
    coco_file,
    entries,
    feature,
    inside,
    jaccard,
    labelme_file,
    labelme_shape,
    mask_of,
    outlines,
    roi,
)
from tests.support import zipped

every_format = pytest.mark.parametrize("export", FORMATS.values(), ids=FORMATS)
BOX = [[5, 5], [40, 5], [40, 30], [5, 30]]
FLAT = [np.ravel(LESION).tolist()]
HOLE = [[15, 12], [25, 12], [20, 22]]


def as_labelme_fills(*rings):
    picture = Image.new("1", (WIDTH, HEIGHT))
    for ring in rings:
        ImageDraw.Draw(picture).polygon([tuple(point) for point in ring], fill=1, outline=1)
    return np.asarray(picture)


def disc(x, y, radius):
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    return np.hypot(columns - x, rows - y) < radius


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_fills_the_pixels_that_its_tool_does(name):
    rings = [LESION, OTHER, [[70, -3], [93, 8], [66, 14]]]
    files = FORMATS[name]([("lesion", ring) for ring in rings], SIZE)
    expected = as_labelme_fills(*rings) if name in ("LabelMe", "YOLO") else inside(*rings)
    [outline] = outlines({"a.jpg": PHOTOGRAPH, "unlisted.jpg": PHOTOGRAPH} | files).values()
    assert outline.mask.hash == RLE.of(expected).hash and outline.origin == "person"


def test_cocos_polygons_are_as_pycocotools_fills_them():
    generator = np.random.default_rng(0)
    for _ in range(10):
        parts = [(LESION + generator.uniform(0, 20, (5, 2))).ravel().tolist() for _ in range(2)]
        expected = cocotools.decode(cocotools.merge(cocotools.frPyObjects(parts, *SIZE))) > 0
        ours = mask_of({"c.json": coco_file({"a.jpg": [("lesion", parts)]})})
        assert jaccard(ours, expected) > 0.98


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)).filter(np.any))
def test_both_kinds_of_cocos_run_lengths_are_exact(small):
    mask = np.kron(small, np.ones((5, 7), bool))
    compressed = cocotools.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    plain = np.diff(RLE.of(mask.T).edges.astype(int), prepend=0, append=mask.size).tolist()
    photograph = encode(Image.new("L", mask.shape[::-1]), "JPEG")
    for counts in (compressed, plain):
        shapes = [("lesion", {"size": mask.shape, "counts": counts})]
        files = {"a.jpg": photograph, "c.json": coco_file({"a.jpg": shapes}, mask.shape)}
        assert outlines(files)["a.jpg"].mask.hash == RLE.of(mask).hash


@every_format
def test_several_classes_are_an_error_until_the_lesions_is_named(export):
    files = export([("Mole", LESION), ("ruler", OTHER)], SIZE)
    with pytest.raises(UserError, match=r"several classes \('mole' 1.*'ruler' 1.*data.lesion"):
        mask_of(files)
    with pytest.raises(UserError, match="no outline is of the class 'moel'"):
        mask_of(files, ["moel"])
    assert jaccard(mask_of(files, ["MOLE"]), inside(LESION)) > 0.9
    assert jaccard(mask_of(files, ["mole", "ruler"]), inside(LESION, OTHER)) > 0.85


@pytest.mark.parametrize("name", ["COCO", "YOLO"])
def test_a_class_may_be_named_by_its_number(name):
    files = FORMATS[name]([("mole", LESION), ("ruler", OTHER)], SIZE)
    assert np.array_equal(mask_of(files, ["1"]), mask_of(files, ["ruler"]))


@pytest.mark.parametrize(
    "files",
    [
        {"c.json": coco_file({"a.jpg": [], "b.jpg": [("lesion", FLAT)]})},
        {"a.json": labelme_file()},
        {"a.geojson": []},
        {"a.txt": "\r\n", "b.txt": "0 .1 .1 .5 .1 .3 .6", "notes.txt": ""},
    ],
)
def test_a_photograph_listed_with_no_shape_has_no_lesion(files):
    assert not mask_of({"b.jpg": PHOTOGRAPH} | files).any()


def test_other_files_are_passed_over():
    files = {
        "a.txt": "",
        "train.txt": "a\nb",
        "table.txt": "1 20 30 40 50",
        "a.json": {"age": 40},
        "dataset.json": {"labels": {"lesion": 1}},
        "settings.json": "// not even JSON",
        "captions.json": coco_file({"a.jpg": []}) | {"annotations": [{"caption": "a mole"}]},
    }
    assert outlines({"a.jpg": PHOTOGRAPH} | files) == {}


ONLY_A_BOX = {"annotations": [{"image_id": 0, "bbox": [5, 5, 30, 20], "segmentation": []}]}


@pytest.mark.parametrize(
    "files",
    [
        *(export([("lesion", BOX)], SIZE) for export in FORMATS.values()),
        {"c.json": coco_file({"a.jpg": []}) | ONLY_A_BOX},
        {"a.json": labelme_file(labelme_shape(BOX[::2], "rectangle"))},
        {"a.json": labelme_file(labelme_shape(OTHER), labelme_shape(BOX, "oriented_rectangle"))},
        {"a.txt": "0 0.5 0.5 0.2 0.3"},
        {"a.txt": "0 0.5 0.1 0.7 0.4 0.4 0.6 0.2 0.3"},
        {"a.roi": roifile.ImagejRoi(roitype=roifile.ROI_TYPE.RECT, right=30, bottom=20).tobytes()},
    ],
)
def test_boxes_are_not_outlines(files):
    with pytest.raises(UserError, match="boxes are not outlines"):
        mask_of(files)


def test_a_lesion_with_no_outline_is_not_hidden_by_another_class():
    ruler = labelme_shape(OTHER, label="ruler")
    with pytest.raises(UserError, match="several classes"):
        mask_of({"a.json": labelme_file(ruler, labelme_shape(BOX[::2], "rectangle"))})
    dotted = labelme_file(labelme_shape(BOX[:1], "point"))
    with pytest.raises(UserError, match="enclose nothing"):
        mask_of({"a.json": dotted, "b.json": labelme_file(ruler, path="b.jpg")})


def test_labelmes_other_shapes():
    def drawn(*shapes):
        return mask_of({"a.json": labelme_file(*shapes)})

    lesion, filled = labelme_shape(LESION), as_labelme_fills(LESION)
    assert jaccard(drawn(labelme_shape([[40, 30], [52, 46]], "circle")), disc(40, 30, 20.5)) > 0.97
    assert np.array_equal(drawn(labelme_shape([*LESION, LESION[0]], "linestrip")), filled)
    aids = [(BOX[::2], "rectangle"), (OTHER[:2], "line", "ruler"), (OTHER[:1], "point")]
    assert np.array_equal(drawn(lesion, *(labelme_shape(*aid) for aid in aids)), filled)
    holed = drawn(lesion, labelme_shape(HOLE, label="_background_"))
    assert np.array_equal(holed, filled & ~as_labelme_fills(HOLE))

    png = base64.b64encode(encode(Image.fromarray(filled.astype(np.uint8)), "PNG")).decode()
    moved = drawn(labelme_shape([[-10, 4], [79, 63]], "mask", mask=png))
    assert np.array_equal(moved[4:, :-10], filled[:-4, 10:]) and moved.sum() == filled[:, 10:].sum()
    with pytest.raises(UserError, match="enclose nothing"):
        drawn(labelme_shape(LESION[:4], "linestrip"))


def test_a_photograph_inside_a_labelme_file_is_used_when_there_is_no_other():
    data = base64.b64encode(PHOTOGRAPH).decode()
    file = labelme_file(labelme_shape(LESION), path=r"..\gone\a.jpeg", imageData=data)
    assert [*outlines({"a.json": file})] == ["a.jpeg"]
    assert [*outlines({"a.json": file, "photos/a.jpg": PHOTOGRAPH})] == ["photos/a.jpg"]


def test_geojsons_holes_and_collections():
    parts = feature([[LESION, HOLE], [[[*point, 0] for point in OTHER]]], "MultiPolygon")
    gathered = {"type": "GeometryCollection", "geometries": [parts["geometry"]]}
    expected = inside(LESION, OTHER) & ~inside(HOLE)
    for value in (parts, [parts, feature([3, 4], "Point")], parts["geometry"], gathered):
        assert np.array_equal(mask_of({"a.json": value}), expected)
    classified = feature([OTHER], classification={"names": ["Tumor", "Positive"]})
    with pytest.raises(UserError, match="'unclassified' 2 times, 'tumor: positive' 1"):
        mask_of({"a.geojson": [parts, classified]})


def test_imagejs_other_selections():
    kinds = roifile.ROI_TYPE
    oval = roifile.ImagejRoi(roitype=kinds.OVAL, left=20, top=10, right=60, bottom=50)
    assert np.array_equal(mask_of({"a.roi": oval.tobytes()}), disc(40, 30, 20))

    turn = np.arange(6) * np.pi / 3
    knots = np.column_stack([40 + 20 * np.cos(turn), 30 + 20 * np.sin(turn)])
    smooth = roifile.ROI_OPTIONS.SPLINE_FIT | roifile.ROI_OPTIONS.SUB_PIXEL_RESOLUTION
    assert jaccard(mask_of({"a.roi": roi(knots, options=smooth)}), disc(40, 30, 20)) > 0.98

    path = []
    for ring in (LESION, HOLE):
        path += [value for at, point in enumerate(ring) for value in (at > 0, *point)] + [4]
    composite = roifile.ImagejRoi(
        roitype=kinds.RECT, shape_roi_size=len(path), multi_coordinates=np.float32(path)
    )
    assert np.array_equal(mask_of({"a.roi": composite.tobytes()}), inside(LESION) & ~inside(HOLE))


@pytest.mark.parametrize("name", ["RoiSet.zip", "a.zip", "rois/RoiSet_a.zip", "a.jpg-RoiSet.zip"])
def test_a_set_of_rois_is_one_outline(name):
    files = {name: zipped({"0018-0023.roi": roi(LESION), "0046-0070.roi": roi(OTHER)})}
    assert np.array_equal(mask_of(files), inside(LESION, OTHER))
    zips = entries(files | {"photos.zip": zipped({"a.jpg": PHOTOGRAPH})})
    assert [*map(polygons.is_roi_set, zips)] == [True, False]


def turned_photograph(tag):
    """The lesion lies at LESION in the stored pixels. Also returns its mask the right way up."""
    exif, stored = Image.Exif(), inside(LESION)
    exif[274] = tag
    picture = Image.fromarray(np.where(stored, 60, 200).astype(np.uint8))
    upright = np.asarray(Image.fromarray(stored).transpose(TURNS[tag]))
    return {"a.jpg": encode(picture, "JPEG", exif=exif)}, upright


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("tag", [3, 6, 8])
def test_an_outline_on_a_turned_photograph_is_right_or_refused(name, tag):
    photograph, upright = turned_photograph(tag)
    turn = {3: lambda x, y: [90 - x, 60 - y], 6: lambda x, y: [60 - y, x]}
    on_upright = [turn.get(tag, lambda x, y: [y, 90 - x])(*point) for point in LESION]
    ways = [(on_upright, upright.shape), (LESION, SIZE)]
    usual, unusual = ways[::-1] if name in ("GeoJSON", "ImageJ") else ways

    def read(points, size, exif=None):
        files = photograph | FORMATS[name]([("lesion", points)], size)
        return jaccard(mask_of(files, exif=exif), upright)

    assert read(*ways[0], "apply") > 0.9 and read(*ways[1], "ignore") > 0.9
    assert read(*usual) > 0.9
    # A stated size, or a shape that fits only one way, settles it.
    if (tag > 3 and name in ("COCO", "LabelMe")) or (tag == 8 and name in ("GeoJSON", "ImageJ")):
        assert read(*unusual) > 0.9
    else:
        with pytest.raises(UserError, match="turned another way"):
            read(*unusual)


@pytest.mark.parametrize("name", ["COCO", "LabelMe", "GeoJSON", "ImageJ"])
def test_outlines_of_a_photograph_that_was_later_shrunk_are_refused(name):
    files = FORMATS[name]([("lesion", (np.array(OTHER) * 2).tolist())], (120, 180))
    with pytest.raises(UserError, match=r"another size .*'a.jpg' is 90x60"):
        mask_of(files)


def coco_of(name):
    return coco_file({name: [("lesion", FLAT)]})


SHAPE, TEXT = feature([LESION]), "0 .1 .1 .5 .1 .3 .6"


@pytest.mark.parametrize(
    ("file", "value", "own", "other"),
    [
        ("labels/val/a.txt", TEXT, "images/val/a.jpg", "images/train/a.jpg"),
        ("valid/labels/a.txt", TEXT, "valid/images/a.jpg", "train/images/a.jpg"),
        ("a_1.txt", TEXT, "a_1.jpg", "a-1.jpg"),
        ("ann/instances_val.json", coco_of("a.jpg"), "images/val/a.jpg", "images/train/a.jpg"),
        ("c.json", coco_of(r"C:\lab\p2\A.JPG"), "photos/p2/a.jpg", "photos/p1/a.jpg"),
        ("c.json", coco_of("/data/upload/1/8f3a1b2c-my%20mole.jpg"), "my mole.jpg", "mole.jpg"),
        ("c.json", coco_of("p1/a.jpg"), None, "p2/a.jpg"),
        ("new.json", labelme_file(labelme_shape(LESION), path="old.jpg"), "new.jpg", "b.jpg"),
        ("export/a_1.jpg annotations.geojson", SHAPE, "a_1.jpg", "a.jpg"),
        ("a_2.geojson", SHAPE, None, "a.jpg"),
        ("case 1/Umriss.geojson", SHAPE, "case 1/Foto.jpg", "case 2/Foto.jpg"),
        ("rois/7/1.roi", roi(LESION), "7.jpg", "1.jpg"),
        ("b_7/0018-0023.roi", roi(LESION), None, "b_8.jpg"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_goes_with_its_own_photograph_or_with_none(file, value, own, other):
    read = outlines({file: value, other: PHOTOGRAPH} | ({own: PHOTOGRAPH} if own else {}))
    assert [name for name in read if read[name]] == ([own] if own else []) and len(read) == 1


def runs(counts, size=SIZE):
    return coco_file({"a.jpg": [("lesion", {"size": size, "counts": counts})]})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"c.json": json.dumps(coco_of("a.jpg"))[:-20]}, "c.json: not valid JSON"),
        ({"a.json": "[" * 100_000}, "a.json: not valid JSON"),
        ({"c.json": coco_of("a.jpg") | {"images": [{"id": 0}]}}, "images.0.file_name"),
        ({"c.json": coco_of("a.jpg") | {"images": []}}, "image 0, which is not listed"),
        ({"c.json": runs([5, 10**12])}, "do not add up"),
        ({"c.json": runs("o" * 50)}, "run lengths are damaged"),
        ({"c.json": runs([0, 10**10], (10**5, 10**5))}, "a mask is 100000x100000"),
        ({"a.geojson": feature([[[0, 0], [1e30, 5], [4, float("nan")]]])}, "not a number"),
        ({"a.geojson": feature([[[x, -y] for x, y in LESION]])}, "its y from -33 to -3"),
        ({"a.geojson": [SHAPE] * 1001}, "too intricate"),
        ({"a.txt": "0 8 6 30 3 41 20"}, "line 1 is not in fractions"),
        ({"a.txt": f"{TEXT}\n{TEXT} 0.93"}, "line 2 is not a class, then"),
        ({"a.roi": roi(LESION)[:70]}, "a.roi: not valid ImageJ ROI"),
        ({"a.json": labelme_file(labelme_shape(LESION, "cuboid"))}, "unknown type of shape"),
        ({"a.json": labelme_file(path="b.jpg"), "b.jpg": PHOTOGRAPH}, "its imagePath is another"),
        ({"a.geojson": SHAPE, "a (Ann).geojson": feature([OTHER])}, "differs from another"),
        ({"b.txt": TEXT, "x/b.jpg": PHOTOGRAPH, "y/b.jpg": PHOTOGRAPH}, "several photographs"),
    ],
)
def test_bad_files_are_refused_with_their_cause(files, message):
    with pytest.raises(UserError, match=message):
        mask_of(files)


def test_a_huge_file_is_refused_unread():
    problems = []
    polygons.find([Entry(PurePosixPath("c.json"), 10**9, pytest.fail)], [], (), problems)
    assert "c.json: too large" in problems[0]


@every_format
@given(data=st.data())
def test_a_damaged_file_never_ends_in_a_traceback(export, data):
    file, *_ = entries(export([("lesion", LESION)], SIZE))
    content = bytearray(file.read())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at : at + 1] = data.draw(st.sampled_from([b"", b"\xff", b"[", b"9e99", b"null", b"\0"]))
    try:
        read = outlines({"a.jpg": PHOTOGRAPH, str(file.path): bytes(content)})
    except UserError as error:
        read, message = {}, str(error)
    else:
        message = file.path.name
    assert file.path.name in message
    assert all(one.mask.mask().shape == SIZE for one in read.values() if one)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["COCO", "LabelMe", "YOLO", "GeoJSON"])
def test_files_saved_on_windows_read_alike(name, encoding):
    files = FORMATS[name]([("lésion", LESION), ("règle", OTHER)], SIZE)
    saved = {
        str(file.path): file.read().decode().replace("\n", "\r\n").encode(encoding)
        for file in entries(files)
    }
    assert np.array_equal(mask_of(saved, ["lésion"]), mask_of(files, ["lésion"]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("annotations.xml", "<annotations><image/>", "CVAT XML. In CVAT, export the task as COCO"),
        ("a.xml", "<annotation><object>", "Pascal VOC"),
        ("p.json", [{"annotations": [{"result": [{"from_name": "x"}]}]}], "Label Studio JSON"),
        ("task-1-annotation-1-by-1-tag-lesion-0.png", "", "Export as COCO.*CSV"),
        ("via.json", {"a": {"regions": [{"shape_attributes": {}}]}}, "VIA"),
        ("a.jpg.json", {"objects": [{"classTitle": "lesion"}]}, "Supervisely"),
        ("a.NII.gz", "", "NIfTI"),
        ("a.seg.nrrd", "", "NRRD"),
        ("a.dcm", "", "DICOM"),
    ],
)
def test_other_formats_are_named_with_how_to_export_them(name, content, message):
    files = {f"1/{name}": content, f"2/{name}": content, "dataset.json": {}, "a.jpg": PHOTOGRAPH}
    assert outlines(files) == {}
    [said] = polygons.unreadable(entries(files))
    assert re.search(f"and 1 more: .*{message}", said)
