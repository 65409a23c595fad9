"""Our own outlines as data: untouched ones are not truth, and reviewed ones are."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from lesionseg.commands.score import score
from lesionseg.data.decode.rle import RLE
from lesionseg.data.predicted.stamp import stamped_png
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import ALL_METRICS
from tests.support import (
    files_below,
    generated,
    lesionseg,
    prepared,
    read_json,
    write_pairs,
    zipped,
)

COUNT = 10


@pytest.fixture(scope="module")
def predicted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predicted")
    write_pairs(folder, COUNT)
    lesionseg(folder, "predict", "starter", "images", "--out", "out", "--overlays", "--csv")
    return folder


@pytest.fixture
def lab(predicted, tmp_path):
    """It holds images/, their true masks/, and out/, which `predict` wrote."""
    return shutil.copytree(predicted, tmp_path / "photos")


def review(lab, numbers):
    """The first is painted over in an editor, and the others are accepted."""
    first, *others = (lab / f"out/{number}_segmentation.png" for number in numbers)
    generated(numbers[0])[1].save(first)
    for path in others:
        path.write_bytes(stamped_png(RLE.of(np.asarray(Image.open(path)) > 0), "accepted"))


def test_untouched_predictions_among_drawn_masks_are_left_out(lab):
    for number in (7, 8, 9):
        (lab / f"out/{number}_segmentation.png").replace(lab / f"masks/{number}.png")
    shutil.rmtree(lab / "out")
    assert sorted(prepared(lab.parent)) == list("0123456")
    audit = read_json(lab.parent / "data/prepared/audit.json")
    assert audit["unreviewed_predictions"] == ["masks/7.png", "masks/8.png", "masks/9.png"]


def test_a_folder_of_predictions_beside_the_masks_does_no_harm(lab):
    (lab / "masks/9.png").unlink()
    masks = [row["mask"] for row in prepared(lab.parent).values()]
    assert sorted(masks) == [f"masks/{number}.png" for number in range(9)]


@pytest.mark.parametrize("source", ["photos", "photos/out"])
def test_predictions_alone_are_no_dataset(lab, source):
    shutil.rmtree(lab / "masks")
    with pytest.raises(UserError, match=r"untouched predictions.*lesionseg review"):
        prepared(lab.parent, source=source)


@pytest.mark.parametrize("source", ["photos", "photos/out", "photos.zip"])
def test_a_reviewed_folder_is_a_dataset_as_it_stands(lab, source):
    shutil.rmtree(lab / "masks")
    review(lab, range(7))
    (lab.parent / "photos.zip").write_bytes(zipped(files_below(lab)))
    assert sorted(prepared(lab.parent, source=source)) == list("0123456")
    description = read_json(lab.parent / "data/prepared/val/index.json")["description"]
    assert "7 of 7 masks began as a model's outline" in description


def test_score_takes_a_predicted_folder_and_reports_every_metric(lab, capsys):
    lesionseg(lab, "score", "masks", "out", "--json")
    summary = json.loads(capsys.readouterr().out)
    assert summary["images"] == COUNT and summary.keys() >= set(ALL_METRICS)
    lesionseg(lab, "score", "masks", "out")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == [*ALL_METRICS]


def test_score_says_when_its_truth_began_as_a_models_outline(lab, predicted):
    review(lab, range(4))
    summary = score(lab / "out", predicted / "out")
    assert (summary["images"], summary["truth_from_model"], summary["left_out"]) == (4, 4, 6)
