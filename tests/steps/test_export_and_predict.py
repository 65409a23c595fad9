import json
import shutil

import numpy as np
import pytest
from PIL import Image

from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.models.blocks.dbb import DiverseBranchBlock
from lesionseg.steps.predict import predict
from lesionseg.steps.score import score
from tests.support import generated, lesionseg, read_csv, read_json, write_files, write_pairs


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
        assert name == "ci95" or value == pytest.approx(reported[name], abs=1e-4)
    for path in (tmp_path / "found").iterdir():
        assert Image.open(path).mode == "L" and set(np.unique(Image.open(path))) <= {0, 255}


def test_a_bad_file_is_listed_and_the_rest_are_written(bundle, tmp_path):
    write_pairs(tmp_path / "in", 2, "site{}/lesion.jpg", "site{}/lesion_segmentation.png")
    (tmp_path / "in/broken.jpg").write_text("no picture")
    with pytest.raises(UserError, match=r"(?s)1 problem.*broken\.jpg"):
        predict(bundle, [tmp_path / "in"], tmp_path / "out")
    for number in range(2):
        assert (
            Image.open(tmp_path / f"out/site{number}/lesion_segmentation.png").size
            == generated(number)[0].size
        )


def test_predictions_replace_predictions_but_never_true_masks_or_each_other(bundle, tmp_path):
    write_pairs(tmp_path, 2, "{}/a.jpg", "{}/a_segmentation.png")
    for _ in range(2):
        predict(bundle, [tmp_path / "0"], tmp_path / "out")
    with pytest.raises(UserError, match="not a predicted mask"):
        predict(bundle, [tmp_path / "0"], tmp_path / "0")
    with pytest.raises(UserError, match="share one mask file"):
        predict(bundle, [tmp_path / "0", tmp_path / "1"], tmp_path / "out")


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
    (tmp_path / "bundle.json").write_text(json.dumps(bundle.manifest | change))
    shutil.copy(bundle.file("seen.json"), tmp_path / "model.onnx")
    with pytest.raises(UserError, match=message):
        lesionseg(tmp_path, "predict", ".", finished / "data/photos/images", "--out", "masks")
