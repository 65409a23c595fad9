"""Real photographs, in the layouts and encodings that labs' tools leave them in."""

import re
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

from lesionseg.commands.score import score
from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.system.files import read_csv
from tests.support import prepared, read_json

# The least Jaccard with the right outline. Smoothing and polygons move a few pixels of the edge.
OUTLINES = {
    **dict.fromkeys(("black-on-white", "cvat", "deep-colour-masks", "exif-180", "grey-border"), 1),
    **dict.fromkeys(("ham10000", "imagej-lut", "imagej-lut-edge", "labelme", "nnunet"), 1),
    **dict.fromkeys(("labels-1-2-empty", "qupath-empty", "qupath-names"), 1),
    "red-on-white-soft": 0.99,
    **dict.fromkeys(("labelme-json", "qupath-geojson", "roboflow-coco", "yolo"), 0.85),
    "outline-only": 0.9,
}
# What the paths of images that belong together have in common.
TOGETHER = {
    "lesion-id-column": r"ISIC_00243\d",
    "roboflow-copies": r"IMG_\d+",
    "visits": r"patient\d+",
}


@pytest.fixture
def cases(real_data):
    return real_data / "inputs/datasets"


def stored(study):
    for index in (study / "data/prepared").rglob("pixels.bin"):
        store = Store(index.parent)
        yield from ((row["id"], store, at) for at, row in enumerate(store.rows))


@pytest.mark.parametrize("case", OUTLINES)
def test_the_outlines_are_the_right_ones(tmp_path, cases, case):
    manifest = prepared(tmp_path, source=cases / case / "source")
    expected = {path.stem: path for path in (cases / case / "expected").iterdir()}
    assert len(manifest) == len(expected)
    for id, store, at in stored(tmp_path):
        (path,) = [path for stem, path in expected.items() if stem in manifest[id]["image"]]
        right, found = np.asarray(Image.open(path)) > 0, store.outline(at).mask()
        assert (right & found).sum() >= OUTLINES[case] * (right | found).sum(), id
    empty = read_json(tmp_path / "data/prepared/audit.json")["empty_masks"]
    assert empty == ["clear_skin"] * ("clear_skin" in expected)


@pytest.mark.parametrize(
    ("case", "message"), [("label-studio", "COCO.*CSV|CSV.*COCO"), ("lfs-pointers", "Git LFS")]
)
def test_what_cannot_be_read_is_refused_in_a_few_lines(tmp_path, cases, case, message):
    with pytest.raises(UserError, match=message) as caught:
        prepared(tmp_path, source=cases / case / "source")
    assert len(str(caught.value).splitlines()) <= 8


@pytest.mark.parametrize("case", TOGETHER)
def test_what_belongs_together_stays_in_one_split(tmp_path, cases, case):
    splits = defaultdict(set)
    for row in prepared(tmp_path, source=cases / case / "source").values():
        splits[re.search(TOGETHER[case], row["image"])[0]].add(row["split"])
    assert len(splits) > 3 and all(len(found) == 1 for found in splits.values())


def test_stated_splits_stand(tmp_path, cases):
    source = cases / "split-lists/source"
    manifest = prepared(tmp_path, source=source)
    for split in ("train", "val", "test"):
        listed = re.findall(r"ISIC_\d+", (source / f"{split}.txt").read_text())
        assert {manifest[id]["split"] for id in listed} == {split}


def test_columns_with_other_names_are_used(tmp_path, cases):
    source = cases / "other-column-names/source"
    (table,) = source.glob("*.csv")
    manifest = {row["image"]: row for row in prepared(tmp_path, source=source).values()}
    for image, _, person, split in map(dict.values, read_csv(table)):
        assert manifest[image]["group"] == person and split.startswith(manifest[image]["split"])


@pytest.mark.parametrize("name", ["ham10000", "custom"])
def test_ham10000_loads_as_published_with_its_lesions_whole(tmp_path, real_data, name):
    source = real_data / "data/ham10000-part"
    manifest = prepared(tmp_path, name=name, source=source)
    lesions = {
        row["image_id"]: row["lesion_id"] for row in read_csv(source / "HAM10000_metadata.csv")
    }
    assert manifest.keys() == lesions.keys()
    assert len({(lesions[id], row["split"]) for id, row in manifest.items()}) == 1470


def test_a_round_field_is_not_a_duplicate(tmp_path, cases):
    manifest = prepared(tmp_path, source=cases / "phone-dermoscope/source")
    assert {row["split"] for row in manifest.values()} == {"train", "val", "test"}
    assert read_json(tmp_path / "data/prepared/audit.json")["duplicates"] == []


def test_twelve_bit_photographs_are_bright(tmp_path, cases):
    prepared(tmp_path, source=cases / "twelve-bit/source")
    assert min(store.pixels(at).mean() for _, store, at in stored(tmp_path)) > 100


def test_faint_probabilities_are_not_stretched(cases):
    source = cases / "probabilities-faint/source"
    assert score(source / "truth", source / "predicted")["jaccard"] == 0
