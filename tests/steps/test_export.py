import json
import shutil

import numpy as np
import pytest
from PIL import Image

from lesionseg.commands.score import score
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import METRICS
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor
from lesionseg.inference.runtime import OpenVino
from lesionseg.models.blocks.dbb import DiverseBranchBlock
from tests.support import (
    lesionseg,
    read_csv,
    read_json,
    write_files,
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
    scored = score(tmp_path / "masks", tmp_path / "found")
    for name in METRICS:
        assert scored[name] == pytest.approx(reported[name], abs=0.002)
    for path in (tmp_path / "found").glob("*.png"):
        assert Image.open(path).mode == "L" and set(np.unique(Image.open(path))) <= {0, 255}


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
