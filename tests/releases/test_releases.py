"""A study that 0.1.0 itself wrote, with write_study.py, opens whole."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lesionseg.api import Model
from lesionseg.commands.study_files import git, study_files
from lesionseg.config import read_params, read_yaml
from lesionseg.errors import UserError
from lesionseg.steps.dvc_stages import pipeline
from tests.support import files_below, lesionseg, read_csv, read_json, run_steps, shell

OWN_STAGE = "  notes: # my own\n    cmd: echo done\n    deps: [outputs/export]\n\nplots:\n"


@pytest.fixture
def study(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    git(tmp_path / "study", "init")
    return tmp_path / "study"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def settings(study):
    return read_params(study / "params.yaml").model_dump(exclude={"data": {"columns"}})


def splits(study):
    return {row["id"]: row["split"] for row in read_csv(study / "data/prepared/manifest.csv")}


@pytest.mark.parametrize("model", ["outputs/export", "models:/lesionseg@champion"])
def test_its_bundle_and_champion_draw_the_same_masks(study, model):
    lesionseg(study, "predict", model, "data/photos/images", "--out", "now")
    for then in (study / "masks").glob("*.png"):
        old, new = (
            np.asarray(Image.open(p).convert("L")) for p in (then, study / "now" / then.name)
        )
        assert old.any() and not old.all()
        assert (old != new).mean() < 0.003  # processors with and without bf16 differ at the edge


def test_its_split_file_holds_when_images_leave(study):
    before = splits(study)
    lesionseg(study, "upgrade")
    for number in range(5):
        (study / f"data/photos/images/{number}.jpg").unlink()
        (study / f"data/photos/masks/{number}.png").unlink()
        del before[str(number)]
    run_steps(study, "download", "prepare")
    assert splits(study) == before
    assert not any("id" in row for row in read_json(study / "splits/seed-0.json"))


def test_its_bundle_fine_tunes_into_its_registry(study):
    shutil.copytree(study / "outputs/export", study / "parent")
    edit(study / "params.yaml", "start_from: null", "start_from: parent")
    edit(study / "params.yaml", "epochs: 30", "epochs: 1\n  min_epoch_size: 0")
    edit(study / "params.yaml", "  min_epoch_size: null", "  #")
    edit(study / "params.yaml", "learning_rate: 1e-2", "learning_rate: 1e-5")
    edit(study / "params.yaml", "  hold_out:", "  folds: 0\n  hold_out:")
    lesionseg(study, "upgrade")
    assert read_params(study / "params.yaml").train.recipe == "fine-tune"
    run_steps(study, "download", "prepare", "train", "evaluate", "export", "register")
    child = Model("models:/lesionseg/2", params=study / "params.yaml").bundle
    assert child.manifest.training.parent == read_json(study / "parent/bundle.json")["hash"]
    assert child.manifest.metrics["val"]["jaccard"] > 0.8  # which one small step could not learn
    assert not list(study.rglob("*.kept-*"))


def test_an_untouched_study_becomes_a_new_one_with_its_own_settings(study):
    with pytest.raises(UserError, match="lesionseg upgrade"):
        lesionseg(study, "fingerprint")
    before = settings(study)
    lesionseg(study, "upgrade")
    assert settings(study) == before
    for name, text in study_files().items():
        assert name == "params.yaml" or (study / name).read_text() == text
    assert "folds" in read_yaml(study / "params.yaml")["data"]
    assert "epochs: 30 # 20 was too few" in (study / "params.yaml").read_text()
    assert "data/photos" not in (study / "dvc.lock").read_text()
    assert "release" not in (study / "outputs/register/receipt.json").read_text()
    assert not (study / "pipelines/papers/dvc.yaml").exists()

    upgraded = files_below(study)
    lesionseg(study, "upgrade")
    assert files_below(study) == upgraded


def test_photographs_that_git_already_holds_are_pointed_out(study, capsys):
    git(study, "add", "--force", "data/photos/images/0.jpg", "data/photos/masks/0.png")
    lesionseg(study, "upgrade")
    assert "git holds 2 images" in capsys.readouterr().err
    git(study, "rm", "-r", "--cached", "data/photos")
    lesionseg(study, "upgrade")
    assert "git holds" not in capsys.readouterr().err


def test_the_users_edits_survive(study):
    edit(study / "dvc.yaml", "plots:\n", OWN_STAGE)
    edit(study / "dvc.yaml", "cmd: lesionseg train", "cmd: nice lesionseg train")
    edit(study / "dvc.yaml", "      - data/prepared/tests\n", "      - protocol.txt\n")
    edit(study / "dvc.yaml", "      - data/raw\n\n", "      - data/raw:\n          push: false\n")
    edit(study / ".gitignore", "/.venv/\n", "/.venv/\n/scratch.py\n")
    edit(study / "data/README.md", "# data", "# Our clinic's data")
    (study / "params.yaml").write_text(json.dumps(read_yaml(study / "params.yaml")))
    edit(study / "pipelines/papers/params.yaml", "seeds: 1", "seeds: 3")
    (study / "pipelines/papers/dvc.lock").write_text("schema: '2.0'\nstages: {}\n")
    edited, before = (study / "dvc.yaml").read_text(), settings(study)
    lesionseg(study, "upgrade")

    stages = read_yaml(study / "dvc.yaml")["stages"]
    assert stages["train"]["cmd"] == "nice lesionseg train"
    assert "protocol.txt" in stages["evaluate"]["deps"]
    assert stages["download"]["outs"] == pipeline()["stages"]["download"]["outs"]
    assert "notes: # my own" in (study / "dvc.yaml").read_text()
    assert (study / "dvc.kept-1.yaml").read_text() == edited
    assert (study / ".gitignore").read_text().endswith("/scratch.py\n")
    assert "Our clinic's" in (study / "data/README.md").read_text()
    assert settings(study) == before
    lesionseg(study, "papers", "fingerprint")
    assert read_yaml(study / "pipelines/papers/params.yaml")["seeds"] == 3
    assert "Running stage 'download'" in shell(study, "dvc", "repro", "download")
