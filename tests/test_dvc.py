"""A study's life under real DVC. The tests share one study, and each leaves it up to date."""

import json
import os
import re
import shutil

import pytest
from mlflow import MlflowClient
from PIL import ImageFilter

from lesionseg.system.code_hash import PACKAGE
from tests.support import generated, read_csv, read_json, shell, write_pair, write_pairs

STEPS = ["download", "prepare", "train", "evaluate", "export", "register"]
SETTINGS = {
    "data.name": "custom",
    "data.source": "data/photos",
    "train.size": "[64,64]",
    "train.epochs": 1,
    **{f"model.options.{block}": "false" for block in ("csab", "mscb", "dbb")},
}


def ran(output):
    return [stage for stage in re.findall(r"Running stage '(\w+)'", output) if stage in STEPS]


def stale(study, env=None):
    """Brings the data up to date. Returns what that ran, and which later steps DVC would run."""
    done = ran(shell(study, "dvc", "repro", "prepare", env=env))
    return done + [
        step
        for step in STEPS[2:]
        if step in json.loads(shell(study, "dvc", "status", "--json", env=env))
    ]


def registry(study):
    uri = f"sqlite:///{study}/.lesionseg/mlflow.db"
    return MlflowClient(uri, uri)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = tmp_path_factory.mktemp("dvc") / "my study"
    shell(study.parent, "lesionseg", "init", study)
    write_pairs(study / "data/photos", 12)
    overrides = [part for key, value in SETTINGS.items() for part in ("-S", f"{key}={value}")]
    assert ran(shell(study, "dvc", "exp", "run", *overrides)) == STEPS
    shell(study, "git", "add", "--all")
    shell(study, "git", "commit", "--message", "First model")
    return study


def test_a_second_repro_runs_nothing_and_git_holds_no_output(study):
    assert ran(shell(study, "dvc", "repro")) == []
    tracked = shell(study, "git", "ls-files").split()
    assert "splits/seed-0.json" in tracked
    assert not [
        name for name in tracked if name.startswith((".lesionseg", "data/photos", "outputs/export"))
    ]
    version = registry(study).get_model_version_by_alias("lesionseg", "challenger")
    assert version.tags["git_commit"] == shell(study, "git", "rev-parse", "HEAD~").strip()


def test_plots(study):
    shell(study, "dvc", "plots", "show")
    page = (study / "dvc_plots/index.html").read_text()
    assert all(
        name in page for name in ("val_jaccard", "train_loss", "lesion_fraction", "test.worst.jpg")
    )


@pytest.mark.parametrize(("split", "expected"), [("train", ["train"]), ("test", ["evaluate"])])
def test_an_edited_mask_reruns_what_reads_it(study, split, expected):
    row = next(
        row for row in read_csv(study / "data/prepared/manifest.csv") if row["split"] == split
    )
    generated(int(row["id"]))[1].filter(ImageFilter.MaxFilter(5)).save(
        study / "data/photos" / row["mask"]
    )
    assert stale(study) == ["download", "prepare", *expected]
    write_pair(study / "data/photos", int(row["id"]))
    assert ran(shell(study, "dvc", "repro")) == ["download"]  # the rest comes from DVC's cache


def test_an_added_image_reruns_training(study):
    write_pair(study / "data/photos", 12)
    assert stale(study) == ["download", "prepare", "train"]
    (study / "data/photos/images/12.jpg").unlink()
    (study / "data/photos/masks/12.png").unlink()
    assert "train" not in stale(study)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("training/losses.py", ["train"]),
        ("tracking/registry.py", ["register"]),
        ("data/decode/masks.py", ["prepare"]),
    ],
)
def test_installing_changed_code_reruns_the_steps_that_use_it(study, tmp_path, file, expected):
    shutil.copytree(PACKAGE, tmp_path / "lesionseg")
    with (tmp_path / "lesionseg" / file).open("a") as source:
        source.write("EDITED = True\n")
    assert stale(study, os.environ | {"PYTHONPATH": str(tmp_path)}) == expected
    shell(study, "git", "checkout", "dvc.lock")


def test_a_threshold_reruns_from_evaluate_and_shows_in_metrics_diff(study):
    assert ran(shell(study, "dvc", "exp", "run", "-S", "evaluate.threshold=0.3")) == STEPS[3:]
    assert "test.jaccard" in shell(study, "dvc", "metrics", "diff")
    shell(study, "git", "commit", "--all", "--message", "Lower the threshold")


def test_queued_experiments_land_in_the_studys_registry(study):
    before = len(registry(study).search_model_versions())
    for seed in (1, 2):
        shell(study, "dvc", "exp", "run", "--queue", "-S", f"train.seed={seed}")
    shell(study, "dvc", "exp", "run", "--run-all")
    client = registry(study)
    versions = client.search_model_versions(order_by=["version_number"])[before:]
    assert [client.get_run(version.run_id).data.params["train.seed"] for version in versions] == [
        "1",
        "2",
    ]
    shell(
        study,
        "lesionseg",
        "predict",
        "models:/lesionseg@challenger",
        "data/photos/images/0.jpg",
        "--out",
        "outputs/masks",
    )


def test_register_restores_a_deleted_database(study):
    bundle_hash = read_json(study / "outputs/export/bundle.json")["hash"]
    (study / ".lesionseg/mlflow.db").unlink()
    shell(study, "lesionseg", "register")
    script = (
        "import mlflow; print(mlflow.MlflowClient().get_model_version_by_alias('lesionseg', "
        "'challenger').tags)"
    )
    env = os.environ | {"MLFLOW_TRACKING_URI": "sqlite:///.lesionseg/mlflow.db"}
    assert bundle_hash in shell(study, "python", "-c", script, env=env)
