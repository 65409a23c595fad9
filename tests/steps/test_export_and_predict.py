import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from lesionseg.api import Model
from lesionseg.commands.predict import _name_outputs
from lesionseg.commands.score import score
from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.postprocess import confidence
from lesionseg.inference.predictor import Predictor
from lesionseg.inference.runtime import OpenVino
from lesionseg.models.blocks.dbb import DiverseBranchBlock
from tests.support import (
    files_below,
    generated,
    lesionseg,
    read_csv,
    read_json,
    write_files,
    write_pair,
    write_pairs,
)


@pytest.fixture
def bundle(finished):
    return Bundle.open(finished / "outputs/export")


def test_predict_scores_what_evaluate_reported(finished, bundle, tmp_path):
    rows = [
        row for row in read_csv(finished / "data/prepared/manifest.csv") if row["split"] == "test"
    ]
    photos = finished / "data/photos"
    write_files(tmp_path, {row["mask"]: (photos / row["mask"]).read_bytes() for row in rows})
    lesionseg(
        tmp_path,
        "predict",
        bundle.folder,
        *(photos / row["image"] for row in rows),
        "--out",
        "found",
    )

    reported = read_json(finished / "outputs/evaluate/metrics.json")["test"]
    assert 0 < reported["accuracy"] < 1
    for name, value in score(tmp_path / "masks", tmp_path / "found").items():
        assert name == "ci95" or value == pytest.approx(reported[name], abs=0.002)
    for path in (tmp_path / "found").iterdir():
        assert Image.open(path).mode == "L" and set(np.unique(Image.open(path))) <= {0, 255}


def test_bad_files_are_listed_and_the_rest_are_written(bundle, tmp_path):
    write_pairs(tmp_path / "in", 2, "site{}/lesion.jpg", "site{}/lesion_segmentation.png")
    (tmp_path / "in/broken.jpg").write_text("no picture")
    (tmp_path / "in/link.jpg").symlink_to("nowhere")
    with pytest.raises(UserError, match=r"(?s)3 problems.*absent.*broken\.jpg.*link\.jpg"):
        lesionseg(tmp_path, "predict", bundle.folder, "in", "absent.jpg", "--out", "out")
    for number in range(2):
        mask = Image.open(tmp_path / f"out/site{number}/lesion_segmentation.png")
        assert mask.size == generated(number)[0].size


def test_the_csv_and_overlays_describe_the_masks(bundle, tmp_path):
    write_pairs(tmp_path, 3, "={}.jpg", ".masks/{}.png")
    for _ in range(2):  # the second run finds its own outputs among the inputs
        lesionseg(tmp_path, "predict", bundle.folder, ".", "--out", ".", "--overlays", "--csv")
    rows, model = read_csv(tmp_path / "predictions.csv"), Model(bundle.folder)
    assert [row["image"] for row in rows] == ["'=0.jpg", "'=1.jpg", "'=2.jpg"]
    for number, row in enumerate(rows):
        found = model.predict(tmp_path / f"={number}.jpg")
        written = np.asarray(Image.open(tmp_path / f"={number}_segmentation.png"))
        assert np.array_equal(written, 255 * found.mask)
        assert int(row["area"]) == np.count_nonzero(written)
        assert float(row["confidence"]) == round(found.confidence, 4)
        assert row["review"] == str(found.review)
        assert Image.open(tmp_path / f"={number}_overlay.jpg").format == "JPEG"


@pytest.mark.parametrize("name", ["a_segmentation.png", "a_overlay.jpg", "predictions.csv"])
def test_only_predictions_are_replaced(bundle, tmp_path, name):
    write_pair(tmp_path, 0, "a.jpg", ".mask.png")
    (tmp_path / name).write_text("a day's work")
    with pytest.raises(UserError, match="not an earlier prediction"):
        Model(bundle.folder).predict_files(tmp_path / "a.jpg", tmp_path, overlays=True, csv=True)
    assert (tmp_path / name).read_text() == "a day's work"


def test_equal_stems_get_masks_of_their_own(bundle, tmp_path):
    for number, name in enumerate(["x/a.jpg", "y/a.jpg", "y/b.jpg", "y/b.png", "y/c.jpg"]):
        write_pair(tmp_path, number, name, "mask.png")
    batch = Model(bundle.folder).predict_files([tmp_path / "x", tmp_path / "y"], tmp_path / "out")
    masks = set(files_below(tmp_path / "out"))
    assert masks == {f"{stem}_segmentation.png" for stem in ("x/a", "y/a", "b.jpg", "b.png", "c")}
    assert (batch.written, batch.problems) == (5, [])


@given(st.sets(st.from_regex(r"[xy]/(x/)?[aA](-2|\.jpg)?\.(jpg|png)", fullmatch=True)))
def test_no_two_images_ever_share_an_output(names):
    stems = _name_outputs({Path(name): Path(name[2:]) for name in names})
    assert len({stem.lower() for stem in stems.values()}) == len(names)
    assert not any(".." in stem for stem in stems.values())


def test_a_precision_that_changes_the_score_is_not_used(finished, tmp_path, monkeypatch):
    class Lossy(OpenVino):
        def __call__(self, pixels):
            logits = super().__call__(pixels)
            return -logits if "bf16" in self.description else logits

    monkeypatch.setattr("lesionseg.steps.export.OpenVino", Lossy)
    monkeypatch.setattr("lesionseg.steps.export.has_bf16", lambda: True)
    lesionseg(finished, "export", "--out", tmp_path / "bundle")
    exported = Bundle.open(tmp_path / "bundle")
    assert not exported.manifest.precisions["bf16"].used
    assert Predictor(exported).runtime.description.endswith("fp32")


def test_a_sharp_outline_is_more_confident_than_a_vague_one_or_none():
    ramp = np.linspace(-1, 1, 400, dtype=np.float32).reshape(20, 20)
    sharp, vague, none = (confidence(logits, 0.5) for logits in (50 * ramp, 4 * ramp, ramp - 9))
    assert 1 > sharp > vague > none == 0


def test_a_wrong_fusion_fails_the_export(finished, tmp_path, monkeypatch):
    fuse = DiverseBranchBlock.fuse

    def wrong_at_the_border(block):
        plain = fuse(block)
        plain[0].padding_mode = "replicate"
        return plain

    monkeypatch.setattr(DiverseBranchBlock, "fuse", wrong_at_the_border)
    with pytest.raises(UserError, match="differs from the trained"):
        lesionseg(finished, "export", "--out", tmp_path / "bundle")
    assert not (tmp_path / "bundle").exists()


def test_the_bundle_holds_its_evidence_and_no_local_path(bundle):
    assert len(read_csv(bundle.file("validation.csv"))) == 3
    assert len(read_json(bundle.file("seen.json"))) == 17
    assert b"site-packages" not in bundle.file("model.onnx").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, r"model\.onnx is missing or damaged"),
        ({"threshold": 0.9}, "changed after export"),
        ({"format_version": 2}, "Upgrade"),
    ],
)
def test_a_damaged_or_newer_bundle_is_refused(finished, bundle, tmp_path, change, message):
    (tmp_path / "bundle.json").write_text(json.dumps(bundle.manifest.model_dump() | change))
    shutil.copy(bundle.file("seen.json"), tmp_path / "model.onnx")
    with pytest.raises(UserError, match=message):
        lesionseg(tmp_path, "predict", ".", finished / "data/photos/images", "--out", "masks")
