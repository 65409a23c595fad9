"""Which steps an edit of the code or of a setting reruns."""

import shutil

import pytest

from lesionseg.config import Params
from lesionseg.steps.fingerprint import fingerprints
from lesionseg.study import Study
from lesionseg.system import code_hash
from tests.support import SMALL_NETWORK

NETWORK_STEPS = {"train", "evaluate", "export"}


def notes(folder, **sections):
    return fingerprints(Params.model_validate(sections), Study(folder), None)


def differing(before, after):
    return {step for step in before if before[step] != after[step]}


@pytest.fixture
def rerun_by(tmp_path, monkeypatch):
    """Edits a copy of the package, and tells which steps' fingerprints change."""
    before, real = notes(tmp_path), code_hash.PACKAGE
    copy = shutil.copytree(
        real, tmp_path / "copy", ignore=shutil.ignore_patterns("starter", "*.pyc")
    )

    def forget():
        for function in (code_hash._describe, code_hash._file, code_hash._parse):
            function.cache_clear()

    def rerun_by(*edits):
        for name, old, new in edits:
            source = (copy / name).read_text()
            assert old in source
            (copy / name).write_text(source.replace(old, new, 1))
        monkeypatch.setattr(code_hash, "PACKAGE", copy)
        forget()
        return differing(before, notes(tmp_path))

    yield rerun_by
    forget()


def test_comments_messages_formatting_and_unrelated_code_rerun_nothing(rerun_by):
    assert not rerun_by(
        ("training/losses.py", "\ndef ", "\n# A comment.\ndef "),
        ("training/losses.py", '"""', '"""Reworded. '),
        ("training/losses.py", "def segmentation_loss(", "def segmentation_loss(\n\n"),
        ("training/losses.py", "\ndef ", "\ndef unused():\n    import timm\n\ndef "),
        ("steps/train.py", " say(", " say('Hello.', "),
        ("data/store.py", "is cut short", "is too short"),
        ("system/terminal.py", "transient=True", "transient=False"),
        ("models/config.py", "NETWORKS = {", "NETWORKS = {'new': _ours('unet', 'UNet'),"),
        ("models/unet.py", "super().__init__(", "super().__init__(1, "),
        ("data/datasets/__init__.py", "DATASETS = {", "DATASETS = {'new': ph2.PH2,"),
        ("data/datasets/ph2.py", "200", "201"),
        ("training/recipes.py", "_PAPER = {", "_PAPER = {'seed': 1,"),
        ("cli/steps.py", "@app.command()", "@app.command()\ndef new(): pass\n@app.command()"),
    )


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("training/losses.py", "    return ", "    return 2 * "), {"train"}),
        (("models/res_cdd_net.py", "return ", "return 2 * "), NETWORK_STEPS),
        (("data/datasets/demo.py", "quality=92", "quality=90"), {"download", "prepare"}),
    ],
)
def test_an_edit_reruns_the_steps_that_use_it(rerun_by, edit, expected):
    assert rerun_by(edit) == expected


def test_a_users_network_counts_by_what_it_does(tmp_path):
    def of(source):
        (tmp_path / "net.py").write_text(source, encoding="utf-8-sig", newline="\r\n")
        return notes(tmp_path, model={"name": str(tmp_path / "net.py")})

    before = of(SMALL_NETWORK)
    assert not differing(before, of(f"# Mine.{SMALL_NETWORK}"))
    assert differing(before, of(SMALL_NETWORK.replace("ReLU", "GELU"))) == NETWORK_STEPS
    assert differing(before, of(SMALL_NETWORK.replace("torch", "other"))) == NETWORK_STEPS


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"data": {"folds": 3}}, {"prepare"}),
        ({"data": {"unpaired": "skip"}}, {"download", "prepare"}),
        ({"train": {"size": [64, 64]}}, {"prepare", "train"}),
        ({"train": {"dice_weight": 0.3}}, {"train"}),
        ({"train": {"recipe": "demo"}, "model": {"name": "res-cdd-net"}}, set()),
        ({"evaluate": {"threshold": 0.3}}, {"evaluate"}),
        ({"tracking": {"experiment": "other"}}, {"register"}),
        ({"promote": {"floor": 0.5}}, set()),
    ],
)
def test_a_setting_reruns_its_own_steps(tmp_path, settings, expected):
    assert differing(notes(tmp_path), notes(tmp_path, **settings)) == expected
