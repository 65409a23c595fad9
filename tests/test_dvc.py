"""A study's life under real DVC. The tests share one study, and run in this order."""

import json
import os
import re
import shutil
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
    run_steps,
    shell,
    write_files,
    write_pairs,
)

pytestmark = pytest.mark.slow

STEPS = ["download", "prepare", "train", "evaluate", "export", "register"]
SETTINGS = {
    "data.folds": 0,
    "model.name": "net.py",
    "train.start_from": "null",
    "train.size": "[64,64]",
    "train.epochs": 1,
}
# Paths from the study, which a queued experiment's own checkout does not hold.
RELATIVE = {"data.source": "data/raw", "train.start_from": "parent", "train.min_epoch_size": 0}
NAMES = ("images/Surname_{}.jpg", "masks/Surname_{}.png")
FOLDERS = (
    *("photos", "splits", "data/prepared", "data/prepared/train", "data/prepared/tests/test"),
    *("outputs", "outputs/train", "outputs/evaluate", "outputs/evaluate/overlays"),
    *("outputs/export", "outputs/export/deep/down", "outputs/register"),
    *("networks", "pipelines"),
)


def strays(name):
    return {f"{folder}/Surname_{name}.jpg": b"\xff\xd8\xff\xe0 a photograph" for folder in FOLDERS}


def ran(output):
    return [stage for stage in re.findall(r"Running stage '(\w+)'", output) if stage in STEPS]


def options(settings):
    return [part for key, value in settings.items() for part in ("-S", f"{key}={value}")]


def registry(study):
    uri = f"sqlite:///{study}/.lesionseg/mlflow.db"
    return MlflowClient(uri, uri)


@pytest.fixture(scope="module")
def experiments(tmp_path_factory):
    """One among the user's own files, then a queued one. The first is applied and committed."""
    study = tmp_path_factory.mktemp("dvc") / "Klinik [2] $x"
    write_pairs(study / "data/raw", 12, *NAMES)
    write_files(study, strays("before") | {"net.py": SMALL_NETWORK.encode()})
    lesionseg(study, "init", ".", "--data", "data/raw")
    shell(study, "git", "add", "net.py")
    shell(study, "git", "commit", "--message", "My network")
    said = {"first": shell(study, "dvc", "exp", "run", "--name", "first", *options(SETTINGS))}
    said["table"] = shell(study, "dvc", "exp", "show", "--only-changed", "--md")
    write_files(study, strays("later"))
    shutil.copytree(study / "outputs/export", study / "parent")
    shell(study, "dvc", "exp", "run", "--queue", "--name", "second", *options(RELATIVE))
    # DVC waits for ever if its worker fails to start the experiment.
    said["second"] = shell(study, "timeout", "600", "dvc", "exp", "run", "--run-all")
    for name in ("second", "first"):
        shell(study, "dvc", "exp", "apply", name)
        said[f"{name} applied"] = [
            read_json(study / f"outputs/{file}.json")
            for file in ("register/receipt", "export/bundle")
        ]
    lesionseg(study, "promote", "--force", "It is only a test.")
    shell(study, "git", "add", "--all")
    shell(study, "git", "commit", "--message", "First model")
    return study, said


@pytest.fixture(scope="module")
def study(experiments):
    return experiments[0]


def test_the_first_experiment_runs_every_step_with_few_warnings(experiments):
    _, said = experiments
    assert ran(said["first"]) == STEPS
    assert said["first"].count("WARNING") <= 10


def test_a_queued_experiment_finds_the_studys_data_parent_and_registry(experiments):
    study, said = experiments
    receipt, bundle = said["second applied"]
    assert bundle["training"]["parent"] == said["first applied"][1]["hash"], said["second"]
    challenger = registry(study).get_model_version_by_alias("lesionseg", "challenger")
    assert challenger.version == receipt["version"] == 2


def test_the_table_of_experiments_fits_a_wide_terminal(experiments):
    heading = next(line for line in experiments[1]["table"].splitlines() if "Experiment" in line)
    columns = {cell.strip(): len(cell) + 1 for cell in heading.strip("|").split("|")}
    assert {"val.jaccard", "train.epochs"} <= set(columns)
    # Each setting that is changed has its own column, and changes its steps' fingerprints.
    assert sum(width for name, width in columns.items() if name not in (*SETTINGS, *STEPS)) < 190


def test_promote_crowns_the_applied_experiment_and_not_the_last(experiments):
    study, said = experiments
    receipt, bundle = said["first applied"]
    assert receipt["bundle_hash"] == bundle["hash"]
    assert registry(study).get_model_version_by_alias("lesionseg", "champion").version == 1


def test_stray_files_retrain_nothing_and_a_second_repro_runs_nothing(study):
    assert ran(shell(study, "dvc", "repro")) == ["prepare", "evaluate"]  # whose folders hold them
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
    shell(study, "dvc", "pull")
    objects = ["git", "cat-file", "--batch-all-objects", "--batch"]
    pushed = b"".join(files_below(remote).values())
    shared = subprocess.check_output(objects, cwd=study) + pushed
    pixels = (study / "data/prepared/train/pixels.bin").read_bytes()[6000:6048]
    for private in (b"Surname", b"\xff\xd8\xff\xe0", pixels):
        assert private not in shared
    # DVC itself notes the study's own folder in its stashes and in what `exp save` keeps.
    history = ["git", "log", "--patch", "--text", "HEAD", "--glob=*/first", "--glob=*/second"]
    assert b"Klinik" not in subprocess.check_output(history, cwd=study) + pushed

    shell(tmp_path, "git", "clone", "--config", "core.autocrlf=true", study, clone)
    shell(clone, "dvc", "remote", "add", "--default", "--local", "store", remote)
    shell(clone, "dvc", "pull")
    assert read_json(clone / "outputs/export/bundle.json") == read_json(
        study / "outputs/export/bundle.json"
    )
    write_pairs(tmp_path / "elsewhere", 12, *NAMES)
    (clone / "data/source.path").write_text(f"{tmp_path / 'elsewhere'}\n")
    assert ran(shell(clone, "dvc", "repro", "train")) == ["download", "prepare"]


def test_another_tracking_address_registers_again(study, tmp_path):
    env = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/other.db"}
    assert ran(shell(study, "dvc", "repro", env=env)) == ["register"]
    other = MlflowClient(env["MLFLOW_TRACKING_URI"], env["MLFLOW_TRACKING_URI"])
    assert other.get_model_version_by_alias("lesionseg", "challenger")


def test_no_command_has_touched_the_users_files(study):
    shell(study, "dvc", "checkout", "--force")
    for name, content in (strays("before") | strays("later")).items():
        assert (study / name).read_bytes() == content
    assert len(list(study.glob("data/raw/*/Surname_*"))) == 24
    assert not list(study.rglob("*.kept-*"))


def test_a_users_file_with_an_outputs_name_is_kept_and_the_output_comes_back(study):
    model = study / "outputs/export/model.onnx"
    ours = model.read_bytes()
    model.write_bytes(b"mine")
    assert ran(shell(study, "dvc", "repro", "export")) == []
    assert model.read_bytes() == ours
    assert model.with_name("model.kept-1.onnx").read_bytes() == b"mine"


def test_an_edited_mask_reruns_only_what_reads_it(study):
    def edit(split):
        rows = read_csv(study / "data/prepared/manifest.csv")
        row = next(row for row in rows if row["split"] == split)
        _, mask = generated(int(row["id"].rpartition("_")[2]))
        mask.filter(ImageFilter.MaxFilter(5)).save(study / "data/raw" / row["mask"])

    def stale():
        return json.loads(shell(study, "dvc", "status", "--json", "train", "evaluate"))

    edit("test")
    assert ran(shell(study, "dvc", "repro", "prepare")) == ["download", "prepare"]
    assert set(stale()) == {"evaluate"}
    edit("train")
    run_steps(study, "download", "prepare")
    assert "train" in stale()
