import sys

import pytest

from lesionseg.commands.assess import report
from lesionseg.commands.score import score
from lesionseg.errors import UserError
from lesionseg.system.files import read_csv, staged_folder
from tests.support import (
    files_below,
    lesionseg,
    ph2_files,
    read_json,
    shell,
    write_files,
    write_pair,
    write_pairs,
)


@pytest.fixture
def model(finished):
    return str(finished / "outputs/export")


def test_models_are_scored_and_compared_without_what_they_have_seen(tmp_path, finished, model):
    manifest = read_csv(finished / "data/prepared/manifest.csv")
    seen = [next(r["id"] for r in manifest if r["split"] == split) for split in ("train", "val")]
    for id in seen:
        write_pair(tmp_path / "lab", int(id), f"images/copy{id}.webp", f"masks/copy{id}.png")
    write_pairs(tmp_path / "lab", 6, first=100)
    write_files(tmp_path / "out", {"notes.txt": b"mine", "overlays/mine.jpg": b"mine"})
    program = (
        "import sys; from lesionseg.cli import app; app(sys.argv[1:], standalone_mode=False); "
        "assert not {'torch', 'mlflow'} & set(sys.modules)"
    )
    arguments = ["assess", "starter", model, "--data", "lab", "--out", "out"]
    printed = shell(tmp_path, sys.executable, "-c", program, *arguments)

    metrics = read_json(tmp_path / "out/metrics.json")
    assert [(m["images"], m["left_out"]) for m in metrics.values()] == [(8, 0), (6, 2)]
    rows = read_csv(tmp_path / "out/per_image.csv")
    ours, theirs = (
        [float(r["jaccard"]) for r in rows if r["model"] == name and "copy" not in r["id"]]
        for name in (model, "starter")
    )
    (comparison,) = metrics[model]["comparisons"]
    assert (comparison["against"], comparison["images"]) == ("starter", 6)
    assert comparison["difference"] == pytest.approx((sum(ours) - sum(theirs)) / 6)
    assert "leaving out 2" in printed and "On the 6 images that no model has seen" in printed
    files = files_below(tmp_path / "out")
    assert files["notes.txt"] == files["overlays/mine.jpg"] == b"mine"
    assert {"overlays/1-starter.worst.jpg", "overlays/2-outputs-export.worst.jpg"} <= set(files)


def test_the_scores_are_those_of_predict_s_masks(tmp_path, model):
    write_pairs(tmp_path / "lab", 4, first=100)
    lesionseg(tmp_path, "assess", model, "--data", "lab", "--out", "out", "--margin", 0.1)
    lesionseg(tmp_path, "predict", model, "lab/images", "--out", "masks", "--margin", 0.1)
    expected = score(tmp_path / "lab/masks", tmp_path / "masks")
    found = read_json(tmp_path / "out/metrics.json")[model]
    assert 0 < found["jaccard"] == pytest.approx(expected["jaccard"], abs=1e-3)


def test_a_public_dataset_that_was_all_seen_gets_no_score(tmp_path, finished, model, capsys):
    manifest = read_csv(finished / "data/prepared/manifest.csv")
    seen = [int(row["id"]) for row in manifest if row["split"] == "train"][:2]
    write_files(tmp_path / "copy", ph2_files(seen))
    options = ["--data", "ph2", "--source", "copy", "--no-verify", "--out", "out"]
    lesionseg(tmp_path, "assess", model, *options)
    found = read_json(tmp_path / "out/metrics.json")[model]
    assert (found["images"], found["left_out"]) == (0, 2) and "jaccard" not in found
    assert "nothing was scored" in capsys.readouterr().out


def test_another_command_s_output_is_not_replaced(tmp_path):
    write_pairs(tmp_path / "lab", 2)
    with staged_folder(tmp_path / "model") as folder:
        write_files(folder, {"model.onnx": b"weights"})
    with pytest.raises(UserError, match="another command's results"):
        lesionseg(tmp_path, "assess", "starter", "--data", "lab", "--out", "model")
    assert files_below(tmp_path / "model") == {"model.onnx": b"weights"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--data ph22 --out out", "no such file or folder.*Did you mean 'ph2'"),
        ("--data lab --out lab/scores", "is inside lab"),
        ("--data lab --out out --exif maybe", "unknown choice 'maybe'"),
        ("--data lab --out out --column mask", "a key and a heading"),
    ],
)
def test_mistakes_are_named(tmp_path, options, message):
    (tmp_path / "lab").mkdir()
    with pytest.raises(UserError, match=message):
        lesionseg(tmp_path, "assess", "starter", *options.split())


@pytest.mark.parametrize(
    ("low", "high", "p_value", "verdict"),
    [
        (0.01, 0.03, 0.01, "new is better"),
        (-0.03, -0.01, 0.01, "old is better"),
        (-0.001, 0.03, 0.04, "could be chance"),
        (0.00001, 0.03, 0.04, "could be chance"),
        (0.01, 0.03, 0.12, "favours new, but the test needs more images"),
    ],
)
def test_the_verdict_agrees_with_the_interval(monkeypatch, low, high, p_value, verdict):
    monkeypatch.setattr("lesionseg.commands.assess.sentence", lambda name, _: name)
    found = {"against": "old", "images": 9, "jaccard": 0.8, "other_jaccard": 0.8}
    found |= {"difference": (low + high) / 2, "low": low, "high": high, "p_value": p_value}
    assert verdict in report({"new": {"images": 9, "comparisons": [found]}})[-1]


def test_it_says_that_reviewed_outlines_flatter_their_model(monkeypatch):
    monkeypatch.setattr("lesionseg.commands.assess.sentence", lambda name, _: name)
    assert "flatters" in report({"new": {"images": 9, "truth_from_model": 4}})[-1]
    assert "flatters" not in report({"new": {"images": 9}})[-1]
