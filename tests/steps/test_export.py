import json
import shutil

import pytest
from torch.nn.utils.fusion import fuse_conv_bn_eval

from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor
from lesionseg.inference.runtime import OpenVino
from tests.support import (
    lesionseg,
    read_csv,
    read_json,
)


@pytest.fixture
def bundle(finished):
    return Bundle.open(finished / "outputs/export")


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
    def wrong_at_the_border(*layers):
        conv = fuse_conv_bn_eval(*layers)
        conv.padding_mode = "replicate"
        return conv

    monkeypatch.setattr("lesionseg.inference.fusion.fuse_conv_bn_eval", wrong_at_the_border)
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
