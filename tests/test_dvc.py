"""A study's life under real DVC. The tests share one study, and each leaves it up to date."""

import json
import os
import re
import subprocess

import pytest
from mlflow import MlflowClient
from PIL import ImageFilter

from tests.support import (
    SMALL_NETWORK,
    files_below,
    generated,
    lesionseg,
    read_csv,
    read_json,
    shell,
    write_files,
    write_pair,
    write_pairs,
)

STEPS = ["download", "prepare", "train", "evaluate", "export", "register"]
SETTINGS = {
    "data.folds": 0,
    "model.name": "net.py",
    "train.start_from": "null",
    "train.size": "[64,64]",
    "train.epochs": 1,
}
NAMES = ("images/Surname_{}.jpg", "masks/Surname_{}.png")
FOLDERS = (
    *("photos", "splits", "data/prepared", "data/prepared/train", "data/prepared/tests/test"),
    *("outputs", "outputs/train", "outputs/evaluate", "outputs/evaluate/overlays"),
    *("outputs/export", "outputs/export/deep/down", "outputs/register"),
)


def strays(name):
    return {f"{folder}/Surname_{name}.jpg": b"\xff\xd8\xff\xe0 a photograph" for folder in FOLDERS}


def ran(output):
    return [stage for stage in re.findall(r"Running stage '(\w+)'", output) if stage in STEPS]


def stale(study):
    """Brings the data up to date. Returns what that ran, and which later steps DVC would run."""
    done = ran(shell(study, "dvc", "repro", "prepare"))
    status = json.loads(shell(study, "dvc", "status", "--json"))
    return done + [step for step in STEPS[2:] if step in status]


def registry(study):
    uri = f"sqlite:///{study}/.lesionseg/mlflow.db"
    return MlflowClient(uri, uri)


@pytest.fixture(scope="module")
def experiments(tmp_path_factory):
    """Two of them, among the user's own files. The first has been applied and committed."""
    study = tmp_path_factory.mktemp("dvc") / "Klinik [é] $x"
    write_pairs(study / "data/raw", 12, *NAMES)
    write_files(study, strays("before") | {"net.py": SMALL_NETWORK.encode()})
    lesionseg(study, "init", ".", "--data", "data/raw")
    overrides = [part for key, value in SETTINGS.items() for part in ("-S", f"{key}={value}")]
    said = {"first": shell(study, "dvc", "exp", "run", "--name", "first", *overrides)}
    said["receipt"] = read_json(study / "outputs/register/receipt.json")
    write_files(study, strays("later"))
    said["second"] = shell(study, "dvc", "exp", "run", "-S", "evaluate.threshold=0.3")
    said["diff"] = shell(study, "dvc", "metrics", "diff", "first")
    said["table"] = shell(study, "dvc", "exp", "show", "--only-changed", "--md")
    shell(study, "dvc", "exp", "apply", "first")
    said["applied"] = [
        read_json(study / f"outputs/{name}.json") for name in ("register/receipt", "export/bundle")
    ]
    lesionseg(study, "promote", "--force", "It is only a test.")
    said["after apply"] = shell(study, "dvc", "repro")
    shell(study, "git", "add", "--all")
    shell(study, "git", "commit", "--message", "First model")
    return study, said


@pytest.fixture(scope="module")
def study(experiments):
    return experiments[0]


def test_experiments_run_what_has_changed_with_few_warnings(experiments):
    _, said = experiments
    assert ran(said["first"]) == STEPS
    assert said["first"].count("WARNING") <= 10
    assert ran(said["second"]) == STEPS[3:] and "WARNING" not in said["second"]
    assert "test.jaccard" in said["diff"]


def test_the_table_of_experiments_fits_a_wide_terminal(experiments):
    heading = next(line for line in experiments[1]["table"].splitlines() if "Experiment" in line)
    columns = [name.strip() for name in heading.strip("|").split("|")]
    assert {"val.jaccard", "evaluate.threshold"} <= set(columns)
    assert len([name for name in columns if name not in SETTINGS]) <= 18


def test_apply_brings_back_that_experiments_bundle_and_receipt(experiments):
    study, said = experiments
    receipt, bundle = said["applied"]
    assert receipt == said["receipt"] and receipt["bundle_hash"] == bundle["hash"]
    assert registry(study).get_model_version_by_alias("lesionseg", "champion").version == 1
    assert ran(said["after apply"])[0] == "evaluate"  # to draw its pictures again


def test_a_second_repro_runs_nothing(study):
    assert ran(shell(study, "dvc", "repro")) == []
    version = registry(study).get_model_version("lesionseg", 1)
    assert version.tags["git_commit"] == shell(study, "git", "rev-parse", "HEAD~").strip()


def test_plots(study):
    shell(study, "dvc", "plots", "show")
    page = (study / "dvc_plots/index.html").read_text()
    assert all(
        name in page for name in ("val_jaccard", "train_loss", "lesion_fraction", "test.worst.jpg")
    )


def test_nothing_private_is_shared_and_a_clone_retrains_nothing(study, tmp_path):
    remote, clone = tmp_path / "remote", tmp_path / "clone"
    shell(study, "dvc", "remote", "add", "--default", "--local", "store", remote)
    shell(study, "dvc", "exp", "save")
    shell(study, "dvc", "push", "--run-cache", "--all-commits")
    shell(study, "dvc", "pull", "--force")
    objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
    shared = b"".join([subprocess.check_output(objects, cwd=study), *files_below(remote).values()])
    pixels = (study / "data/prepared/train/pixels.bin").read_bytes()[6000:6048]
    for private in (b"Surname", b"Klinik", b"\xff\xd8\xff\xe0", pixels):
        assert private not in shared

    shell(tmp_path, "git", "clone", "--config", "core.autocrlf=true", study, clone)
    shell(clone, "dvc", "remote", "add", "--default", "--local", "store", remote)
    shell(clone, "dvc", "pull")
    assert read_json(clone / "outputs/export/bundle.json") == read_json(
        study / "outputs/export/bundle.json"
    )
    write_pairs(tmp_path / "elsewhere", 12, *NAMES)
    (clone / "data/source.path").write_text(f"{tmp_path / 'elsewhere'}\n")
    assert ran(shell(clone, "dvc", "repro", "train")) == ["download", "prepare"]


@pytest.mark.parametrize(("split", "expected"), [("train", "train"), ("test", "evaluate")])
def test_an_edited_mask_reruns_what_reads_it(study, split, expected):
    rows = read_csv(study / "data/prepared/manifest.csv")
    row = next(row for row in rows if row["split"] == split)
    number = int(row["id"].rpartition("_")[2])
    generated(number)[1].filter(ImageFilter.MaxFilter(5)).save(study / "data/raw" / row["mask"])
    assert stale(study)[:3] == ["download", "prepare", expected]
    write_pair(study / "data/raw", number, row["image"], row["mask"])


def test_a_queued_experiment_lands_in_the_studys_registry(study):
    shell(study, "dvc", "exp", "run", "--queue", "-S", "register.name=queued")
    shell(study, "dvc", "exp", "run", "--run-all")
    assert registry(study).get_model_version_by_alias("queued", "challenger")


def test_another_tracking_address_registers_again(study, tmp_path):
    env = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/other.db"}
    assert ran(shell(study, "dvc", "repro", env=env))[-1:] == ["register"]
    other = MlflowClient(env["MLFLOW_TRACKING_URI"], env["MLFLOW_TRACKING_URI"])
    assert other.get_model_version_by_alias("lesionseg", "challenger")


def test_no_command_has_touched_the_users_files(study):
    shell(study, "dvc", "checkout", "--force")
    for name, content in (strays("before") | strays("later")).items():
        assert (study / name).read_bytes() == content
    assert len(list(study.glob("data/raw/*/Surname_*"))) == 24
    assert not list(study.rglob("*.kept-*"))
