"""Damaged files, missing weights, services that are away, and datasets at their smallest."""

import os
import shutil
import socket

import pytest
import torch
from PIL import Image

from lesionseg.api import Model
from lesionseg.errors import UserError
from lesionseg.inference.bundle import FILES
from lesionseg.models.encoders import create_encoder
from lesionseg.training.checkpoints import load_checkpoint
from tests.faults.support import SETTINGS, STEPS, run, write_study
from tests.support import (
    TINY,
    files_below,
    lesionseg,
    read_csv,
    read_json,
    run_steps,
    write_pair,
    write_pairs,
    write_params,
)

CHALLENGER = "models:/lesionseg@challenger"


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[-5] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("step", ["evaluate", "export"])
def test_damaged_weights_are_refused(study, step):
    flip_a_bit(study / "outputs/train/weights.safetensors")
    with pytest.raises(UserError, match=r"weights\.safetensors is missing or damaged"):
        lesionseg(study, step)


@pytest.mark.parametrize("name", ["pixels.bin", "edges.bin"])
@pytest.mark.parametrize("step", ["train", "evaluate", "export"])
def test_prepared_data_that_is_cut_short_is_refused(study, step, name):
    os.truncate(study / "data/prepared/val" / name, 100)
    with pytest.raises(UserError, match=f"{name} is cut short"):
        lesionseg(study, step)


def test_dvc_is_told_which_images_a_step_really_read(study):
    """`dvc exp apply` brings back an experiment's hashes, but not its prepared images."""
    (study / "dvc.yaml").touch()
    lesionseg(study, "prepare")
    true = read_json(hashes := study / "outputs/prepare.hashes.json")
    hashes.write_text('{"seen": "another", "unseen": "experiment"}')
    lesionseg(study, "evaluate")
    assert read_json(hashes) == true


def test_scores_of_other_validation_images_are_not_exported(study):
    write_params(study, **SETTINGS | {"data": SETTINGS["data"] | {"seed": 1}})
    lesionseg(study, "prepare")
    with pytest.raises(UserError, match="scores other images"):
        lesionseg(study, "export")


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_bundle_is_not_registered(study, name):
    write_params(study, register={"name": "other"})
    flip_a_bit(study / "outputs/export" / name)
    with pytest.raises(UserError, match="missing or damaged"):
        lesionseg(study, "register")


def test_a_damaged_copy_is_fetched_again_and_a_damaged_original_is_named(study):
    def fetch():
        return Model(CHALLENGER, params=study / "params.yaml").bundle

    flip_a_bit(fetch().file("model.onnx"))
    flip_a_bit(fetch().file("model.onnx"))
    (original,) = study.glob(".lesionseg/mlartifacts/**/model.onnx")
    flip_a_bit(original)
    with pytest.raises(UserError, match="damaged in the registry"):
        fetch()


def test_a_moved_study_keeps_its_models_and_leaves_the_old_place_alone(study):
    assert run(study, "register").status == 0  # a process remembers where a run's files were
    moved = study.rename(study.with_name("moved 100%"))
    shutil.rmtree(moved / ".lesionseg/models", ignore_errors=True)
    assert run(moved, "register").status == 0
    run(moved, "predict", CHALLENGER, "photos/images/0.jpg", "--out", "masks")
    assert (moved / "masks/0_segmentation.png").exists() and not study.exists()


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_loading_a_checkpoint_or_pretrained_weights_runs_no_code(tmp_path):
    torch.save({"weights": Trap(tmp_path / "ran")}, tmp_path / "file.pt")
    assert load_checkpoint(tmp_path / "file.pt") is None
    with pytest.raises(UserError, match="could not be loaded"):
        create_encoder("resnet18", tmp_path / "file.pt")
    assert not (tmp_path / "ran").exists()
    torch.load(tmp_path / "file.pt", weights_only=False)
    assert (tmp_path / "ran").exists()


def test_a_bundle_never_runs_the_network_file_that_it_names(study):
    (study / "net.py").write_text("open('ran', 'w')")
    lesionseg(study, "predict", "outputs/export", "photos/images/0.jpg", "--out", "masks")
    write_params(study, train=SETTINGS["train"] | {"start_from": "outputs/export"})
    with pytest.raises(UserError, match=r"model\.name"):
        lesionseg(study, "train")
    assert not (study / "ran").exists()


@pytest.mark.parametrize(
    ("pretrained", "cause"),
    [("absent.safetensors", "neither a file nor"), ("s3://weights/a", "could not be reached")],
)
def test_missing_pretrained_weights_are_never_a_random_start(
    whole, study, monkeypatch, pretrained, cause
):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    write_params(study, train=SETTINGS["train"] | {"pretrained": pretrained})
    monkeypatch.setattr("lesionseg.system.retries._WAITS", ())
    with pytest.raises(UserError, match=cause):
        lesionseg(study, "train")
    assert files_below(study / "outputs/train") == files_below(whole / "outputs/train")


@pytest.mark.parametrize("scheme", ["http", "postgresql+absent"])
def test_an_unreachable_mlflow_is_named_without_its_password(study, monkeypatch, scheme):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"{scheme}://me:hunter2@127.0.0.1:9/")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    for step, status in (("train", 0), ("register", 1), ("promote", 1)):
        ending = run(study, step)
        assert ending.status == status and f"MLflow at {scheme}://127.0.0.1:9" in ending.output
        assert "hunter2" not in ending.output and "Traceback" not in ending.output
    assert not any(b"hunter2" in content for content in files_below(study).values())


def test_an_mlflow_that_hangs_is_not_asked_after_every_epoch(study, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.getsockname()[1]}")
        lesionseg(study, "train")
        server.setblocking(False)
        for _ in ("at the start", "at the end"):
            server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_damaged_database_is_named(study):
    (study / ".lesionseg/mlflow.db").write_text("not a database, but long enough to look like one")
    with pytest.raises(UserError, match=r"mlflow\.db: .*not a database"):
        lesionseg(study, "register")


@pytest.mark.parametrize(
    ("masks", "steps"), [(("black", "white", None), 6), (("white", None, "black"), 4)]
)
def test_one_image_in_each_split_with_empty_and_full_masks(tmp_path, masks, steps):
    write_study(tmp_path, images=0)
    for number, (split, colour) in enumerate(zip(("train", "val", "test"), masks, strict=True)):
        write_pair(tmp_path / "photos" / split, number)
        if colour:
            path = tmp_path / f"photos/{split}/masks/{number}.png"
            Image.new("L", Image.open(path).size, colour).save(path)
    run_steps(tmp_path, *list(STEPS)[:steps])
    rows = read_csv(tmp_path / "outputs/evaluate/per_image.csv")
    assert len(rows) == 2 and all(0 <= float(row["jaccard"]) <= 1 for row in rows)
    metrics = read_json(tmp_path / "outputs/evaluate/metrics.json")
    assert metrics["test"]["ci95"]["jaccard"] == {"low": 0, "high": 1}


def test_file_names_stay_text_in_every_table(whole, tmp_path):
    write_study(tmp_path, images=0)
    stems = ["=1+1", "@SUM(A1)", '-2,"x"', "+<img src=x>", "=$x^2$ & 5%", "=[red]a"]
    for number, stem in enumerate(stems):
        write_pair(tmp_path / "photos", number, f"{stem}.jpg", f"{stem}_mask.png")
    run_steps(tmp_path, "download", "prepare", "train", "evaluate")
    photographs = [f"photos/{stem}.jpg" for stem in stems]
    lesionseg(
        tmp_path, "predict", whole / "outputs/export", *photographs, "--out", "found", "--csv"
    )
    tables = {path.name: read_csv(path) for path in tmp_path.rglob("*.csv")}
    for name in ("manifest.csv", "per_image.csv"):
        assert tables[name] and {row["id"] for row in tables[name]} <= {f"'{s}" for s in stems}
    masks = {row["mask"] for row in tables["predictions.csv"]}
    assert masks == {f"'{stem}_segmentation.png" for stem in stems}


def test_one_image_left_over_in_a_batch(tmp_path):
    write_study(tmp_path, images=0)
    for split, first, count in (("train", 0, TINY["batch_size"] + 1), ("val", 20, 9)):
        write_pairs(tmp_path / "photos" / split, count, first=first)
    write_pair(tmp_path / "photos/test", 40)
    run_steps(tmp_path, "download", "prepare", "train", "evaluate")
    metrics = read_json(tmp_path / "outputs/evaluate/metrics.json")
    assert (metrics["val"]["images"], metrics["test"]["images"]) == (9, 1)
