"""`lesionseg init`, the files of a study, and the list of commands."""

import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lesionseg import __version__
from lesionseg.cli import app
from lesionseg.commands.study_files import TEMPLATE, git, restore_anchors, study_files
from lesionseg.config import Params, read_params, read_yaml
from lesionseg.errors import UserError
from lesionseg.inference.bundle import FILES, MANIFEST
from lesionseg.steps.pipeline import STEPS
from lesionseg.study import Study
from tests.support import files_below, lesionseg, read_json, write_files, write_pairs, zipped

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("name", ["Müller [2024] ${x}: #1, 'a' ", "pairs.zip", "study/photos"])
def test_ones_own_pairs_fine_tune_the_starter_and_their_path_stays_out_of_git(tmp_path, name):
    write_pairs(tmp_path / "pairs", 2)
    if name.endswith(".zip"):
        (tmp_path / name).write_bytes(zipped(files_below(tmp_path / "pairs")))
    else:
        os.renames(tmp_path / "pairs", tmp_path / name)
    lesionseg(tmp_path, "init", "study", "--data", name)
    study = tmp_path / "study"
    params = read_params(study / "params.yaml")
    assert (params.data.name, params.train.start_from) == ("custom", "starter")
    assert params.train.recipe == "fine-tune"
    lesionseg(study, "download")
    assert read_json(study / "data/raw/manifest.json")["datasets"][0]["files"]
    assert git(study, "status", "--porcelain") == "?? outputs/download.hashes.json\n"
    committed = git(study, "show", "HEAD")
    assert name not in committed and tmp_path.name not in committed

    (study / "data/source.path").write_text("moved")
    with pytest.raises(UserError, match=r"moved does not exist.* in data/source\.path"):
        lesionseg(study, "fingerprint")
    (study / "data/source.path").unlink()
    with pytest.raises(UserError, match=r"source\.path is missing"):
        lesionseg(study, "fingerprint")


def test_labelme_files_that_hold_their_photographs_are_a_source(tmp_path):
    write_files(tmp_path, {"drawn/a.json": b'{"imageData": "", "shapes": []}'})
    lesionseg(tmp_path, "init", ".", "--data", "drawn")
    assert (tmp_path / "data/source.path").read_text() == "drawn\n"


def test_a_folder_in_which_dvcs_queue_hangs_is_pointed_out(tmp_path, capsys):
    lesionseg(tmp_path, "init", "étude")
    assert "--queue" in capsys.readouterr().err


def test_a_tilde_that_names_nobody_is_part_of_the_name(tmp_path):
    assert Study(tmp_path).resolve("~no such user") == tmp_path / "~no such user"


def test_a_public_dataset_gets_the_recommended_network(tmp_path):
    lesionseg(tmp_path, "init", "study", "--data", "isic2017")
    params = read_params(tmp_path / "study/params.yaml")
    assert (params.data.name, params.model.name) == ("isic2017", "atto-fpn")
    assert params.train.recipe == "quick"


@pytest.mark.parametrize(
    ("folder", "data", "cause"),
    [
        ("study", "isic2071", "neither a path that exists nor one of .*isic2017"),
        ("study", "", "neither a path"),
        ("study", "ph2", "on request"),
        ("study", "notes", "holds no photographs"),
        ("notes/study", "notes", "also holds the study"),
        ("study", "https://me:secret@127.0.0.1:9/a.zip", "password"),
        ("{study}", "demo", "braces"),
        ("used", "demo", "model.onnx already exists"),
    ],
)
def test_a_mistake_is_named_before_anything_is_made(tmp_path, folder, data, cause):
    write_files(tmp_path, {"notes/a.md": b"text", "used/outputs/export/model.onnx": b"mine"})
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(UserError, match=cause):
        lesionseg(tmp_path, "init", folder, "--data", data)
    assert sorted(tmp_path.rglob("*")) == before


def test_cleared_outputs_get_their_tracked_files_back(tmp_path):
    lesionseg(tmp_path, "init", ".")
    git(tmp_path, "rm", "-r", "outputs")
    restore_anchors(tmp_path)
    assert "outputs/train/.gitkeep" in git(tmp_path, "ls-files")


def test_git_takes_a_studys_code_and_python_version_and_no_other_file(tmp_path):
    lesionseg(tmp_path, "init", ".")
    wanted = {".python-version", "net.py", "networks/mine.py"}
    private = {"photos/a.jpg", "a.csv", "data/a.jpg", "networks/__pycache__/mine.pyc"}
    wanted |= {"pipelines/cluster.yaml", "pipelines/papers/dvc.lock"}
    private |= {"networks/a.jpg", "pipelines/a.csv", "pipelines/papers/clinic.path"}
    write_files(tmp_path, dict.fromkeys(wanted | private, b"text"))
    assert set(git(tmp_path, "ls-files", "--others", "--exclude-standard").split()) == wanted


def test_dvcs_stash_keeps_ignored_files_that_lie_beside_new_ones(tmp_path):
    """`dvc exp apply` starts with it."""
    from dvc.scm import Git

    lesionseg(tmp_path, "init", ".")
    lesionseg(tmp_path, "papers", "init")
    mine = [f"{folder}/a.jpg" for folder in ("networks", "pipelines", "pipelines/papers")]
    write_files(tmp_path, dict.fromkeys([*mine, "networks/a.py", "pipelines/a.yaml"], b"text"))
    with Git(str(tmp_path)) as scm:
        scm.stash.push(include_untracked=True)
    assert not (tmp_path / "networks/a.py").exists()
    assert all((tmp_path / name).exists() for name in mine)


def test_this_checkout_has_a_studys_files_and_the_template_has_no_links():
    for name, text in study_files().items():
        if ".git" not in name:
            assert (ROOT / name).read_text() == text, "Run `make study-files`."
    assert not any(path.is_symlink() for path in (ROOT / "src").rglob("*"))


def test_params_yaml_lists_every_key_at_its_default():
    """`dvc exp run -S` refuses a key that is not there."""
    values = read_yaml(TEMPLATE / "params.yaml")
    for name, field in Params.model_fields.items():
        assert set(values[field.alias or name]) == set(field.annotation.key_names())
    assert values["model"]["name"] is None and values["train"]["recipe"] is None
    values["data"]["columns"] = {}
    assert Params.model_validate(values) == Params.model_validate({})


def test_dvc_keeps_the_whole_bundle():
    assert set(STEPS["export"].for_remote) == {MANIFEST, *FILES}


@pytest.mark.parametrize("group", [[], ["papers"], ["kubeflow"]])
def test_help_is_not_cut_off(group):
    text = CliRunner().invoke(app, [*group, "--help"], terminal_width=60).output
    listed = text.partition("--help")[2]
    assert listed.count("\n") > 5 and "...\n" not in listed


def test_version_and_the_order_of_commands():
    assert CliRunner().invoke(app, ["--version"]).output == f"lesionseg {__version__}\n"
    text = CliRunner().invoke(app, ["--help"]).output
    places = [text.index(f"\n  {name} ") for name in ("predict", "init", *STEPS, "papers")]
    assert places == sorted(places)
