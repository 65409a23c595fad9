import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from lesionseg.config import Params, read_params
from lesionseg.errors import UserError

COMMITTED = Path(__file__).parents[1] / "params.yaml"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "params.yaml").write_bytes(text.encode(encoding))
    return read_params(tmp_path / "params.yaml")


def test_the_committed_file_lists_every_key_at_its_default():
    defaults = Params.model_validate({})
    assert read_params(COMMITTED) == defaults
    listed = {section: set(keys) for section, keys in YAML().load(COMMITTED).items()}
    assert listed == {
        section: set(keys) for section, keys in defaults.model_dump(by_alias=True).items()
    }


def test_a_key_beside_the_recipe_wins(tmp_path):
    train = read(tmp_path, "train: {recipe: paper, learning_rate: 1e-4, epochs: null}").train
    assert (train.learning_rate, train.epochs, train.batch_size, train.beta1) == (1e-4, 150, 8, 0.5)


def test_our_recipes_follow_the_network_and_never_freeze_random_weights(tmp_path):
    def ours(train, evaluate="{}"):
        text = f"model: {{name: convnext-fpn}}\ntrain: {train}\nevaluate: {evaluate}"
        return read(tmp_path, text)

    assert ("*.conv_dw.*", 0) in ours("{recipe: quick, rate_factors: null}").train.rate_factors
    assert not ours("{recipe: quick, pretrained: false}").train.rate_factors
    assert not read(tmp_path, "train: {recipe: quick}").train.rate_factors
    assert dict(ours("{recipe: best}").evaluate) == {"threshold": "auto", "flips": True}
    assert not ours("{recipe: best}", "{flips: false}").evaluate.flips
    assert dict(ours("{recipe: paper}").evaluate) == {"threshold": 0.5, "flips": False}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_editors(tmp_path, encoding):
    text = "data:\r\n  name: custom\r\n  source: données\r\n"
    assert read(tmp_path, text, encoding).data.source == "données"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trian: {}", "Did you mean 'train'"),
        ("train: {epoch: null}", "train: unknown key 'epoch'. Did you mean 'epochs'"),
        ("train: {recipe: quik}", "train.recipe: .*Did you mean 'quick'"),
        ("model: {name: rescddnet}", "Did you mean 'res-cdd-net'"),
        ("model: {options: {csba: false}}", "model.options: .*Did you mean 'csab'"),
        ("data: {name: ISIC-2017}", "Did you mean 'isic2017'"),
        ("data: {source: photos}", "would ignore `source`"),
        ("data: {name: ph2}", "handed out on request"),
        ("data: {name: custom, source: 'ftp://host/a.zip'}", "kind of address 'ftp'"),
        ("data: {test_on: [{name: isic2016}, {name: isic2016}]}", "label 'isic2016' is taken"),
        ("evaluate: {threshold: best}", "evaluate.threshold: found 'best'.*or auto"),
        ("evaluate: {threshold: 1}", "between 0 and 1"),
        ("{model: {name: unet}, train: {pretrained: w.pt}}", "unet has no pretrained encoder"),
        (f"{{model: {{name: {__file__}}}, train: {{pretrained: w.pt}}}}", "loads its own"),
        ("train: {epochs: 0}", "train.epochs: found 0"),
        ("train: {epochs: true}", "train.epochs: found True"),
        ("train: {size: [100, 250]}", r"nearest is \[96, 256\]"),
        ("train: {bce_weight: 0, dice_weight: 0}", "all 0"),
        ("train: {seed: 1}\ntrain: {seed: 2}", "duplicate key"),
        ("train:\n\tseed: 1", "not valid YAML"),
        ("tracking: {uri: 'https://me:secret@host'}", "holds a password"),
    ],
)
def test_mistakes_are_explained(tmp_path, text, message):
    with pytest.raises(UserError, match=message) as caught:
        read(tmp_path, text)
    assert "secret" not in str(caught.value)


def test_a_mistake_ends_the_command_without_a_traceback_or_any_work(tmp_path):
    (tmp_path / "params.yaml").write_text("evaluate: {treshold: 0.4}")
    done = subprocess.run(["lesionseg", "download"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Did you mean 'threshold'" in done.stderr and "Traceback" not in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["params.yaml"]
