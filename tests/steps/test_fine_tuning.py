"""A parent, and a child that is cross-validated on a lab's few named images."""

import numpy as np
import pytest
import torch

from lesionseg.config import read_params
from lesionseg.data.decode.rle import RLE
from lesionseg.data.subset import validation_images
from lesionseg.errors import UserError
from lesionseg.evaluation.threshold import CANDIDATES, best_threshold
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor
from lesionseg.inference.scoring import score_logits
from lesionseg.models import segmenter
from lesionseg.steps.open_model import STARTER
from lesionseg.steps.train import train
from lesionseg.study import Study
from lesionseg.training.batches import Batches
from tests.support import (
    SMALL_NETWORK,
    files_below,
    read_csv,
    read_json,
    run_steps,
    write_pairs,
    write_params,
)

STEPS = ("download", "prepare", "train", "evaluate", "export")
NAME = "Surname_1970-01-01"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "net.py").write_text(SMALL_NETWORK)
    write_pairs(folder / "old", 12)
    train = {"size": [64, 96], "epochs": 4, "learning_rate": 0.03, "half_weights": True}
    data = {"name": "custom", "source": "old"}
    write_params(folder, data=data, model={"name": "net.py"}, train=train)
    run_steps(folder, *STEPS)
    (folder / "outputs/export").rename(folder / "parent")

    write_pairs(folder / "new", 24, f"images/{NAME}_{{}}.jpg", f"masks/{NAME}_{{}}.png", first=100)
    train = {"start_from": folder / "parent", "min_epoch_size": 32, "learning_rate": 0.03}
    data = {"name": "custom", "source": "new", "folds": 3}
    write_params(folder, data=data, model={"name": "net.py"}, train=train)
    run_steps(folder, *STEPS)
    return folder


@pytest.fixture
def params(study, monkeypatch):
    monkeypatch.chdir(study)
    return read_params(study / "params.yaml")


def test_the_child_takes_its_size_from_the_parent(study):
    child, parent = Bundle.open(study / "outputs/export"), Bundle.open(study / "parent")
    assert (child.manifest.model.name, child.size) == ("net.py", (64, 96))
    assert child.manifest.training.train.recipe == "fine-tune"
    assert [data.images for data in child.lineage] == [20, parent.manifest.training.data.images]


def test_a_child_of_the_starter_needs_no_other_setting(tmp_path):
    write_params(tmp_path, train={"start_from": "starter"})
    params = read_params(tmp_path / "params.yaml")
    assert (params.model.name, params.train.recipe) == ("atto-fpn", "fine-tune")
    assert params.train.size == Bundle.open(STARTER).size


def test_another_network_than_the_parents_is_refused_before_any_work(study, tmp_path):
    write_params(tmp_path, model={"name": "unet"}, train={"start_from": study / "parent"})
    with pytest.raises(UserError, match=r"the network net\.py, and model\.name is unet"):
        read_params(tmp_path / "params.yaml")


def test_no_fold_trains_on_what_it_scores_and_the_final_model_trains_on_all(
    study, params, tmp_path, monkeypatch, capsys
):
    trained_on = []

    def noting(store, *rest):
        trained_on.append({row["id"] for row in store.rows})
        return Batches(store, *rest)

    monkeypatch.setattr("lesionseg.training.loop.Batches", noting)
    prepared, parent = study / "data/prepared", Bundle.open(study / "parent")
    train(params.model, params.train, Study(tmp_path), prepared, tmp_path / "out", parent)
    rows = validation_images(prepared).rows
    assert trained_on == [{r["id"] for r in rows if r["fold"] != fold} for fold in (0, 1, 2, None)]
    assert "with the recipe 'fine-tune' at 64x96" in capsys.readouterr().err


def test_each_image_is_scored_by_weights_and_a_threshold_that_it_did_not_choose(study, params):
    store, weights = validation_images(study / "data/prepared"), "outputs/train/weights.safetensors"
    folds = np.array([row["fold"] for row in store.rows])
    models = [segmenter.load(params.model, study / weights, fold=fold) for fold in range(3)]
    with torch.no_grad():
        logits = [
            models[fold](torch.tensor(store.pixels(at))[None])[0].numpy()
            for at, fold in enumerate(folds)
        ]
    small = [RLE.of(store.small_mask(at)) for at in range(len(store))]
    choices = np.array(
        [
            [score_logits(found, truth, value)["jaccard"] for value in CANDIDATES]
            for found, truth in zip(logits, small, strict=True)
        ]
    )
    expected = [
        score_logits(logits[at], store.outline(at), best_threshold(choices[folds != fold]))[
            "jaccard"
        ]
        for at, fold in enumerate(folds)
    ]
    rows = read_csv(study / "outputs/export/validation.csv")
    assert [float(row["jaccard"]) for row in rows] == pytest.approx(expected, abs=1e-3)
    assert len(rows) == 20 and {row["leaked"] for row in rows} == {"False"}


def test_the_scores_say_how_the_child_compares_with_its_parent(study):
    store, parent = validation_images(study / "data/prepared"), Bundle.open(study / "parent")
    network = Predictor(parent, precision="fp32")
    theirs = [
        score_logits(network.logits(store.pixels(at)), store.outline(at), 0.5)["jaccard"]
        for at in range(len(store))
    ]
    val = read_json(study / "outputs/evaluate/metrics.json")["val"]
    assert val["parent"]["jaccard"] == pytest.approx(np.mean(theirs), abs=1e-3)
    assert val["parent"]["difference"] == pytest.approx(val["jaccard"] - np.mean(theirs), abs=1e-3)


def test_one_network_ships_and_remembers_every_image(study):
    bundle = Bundle.open(study / "outputs/export")
    assert segmenter.read_weights(bundle.file("weights.safetensors"), fold=0) == []
    assert len(segmenter.read_weights(bundle.file("weights.safetensors"))) == 1
    assert {row["split"] for row in read_json(bundle.file("seen.json"))[-20:]} == {"train"}


def test_no_name_or_local_path_is_in_what_leaves_the_study(study):
    shared = files_below(study / "outputs/export") | {
        name: (study / "outputs" / name).read_bytes()
        for name in ("train/seen.json", "train/record.json", "evaluate/metrics.json")
    }
    for name, content in shared.items():
        assert NAME.encode() not in content and str(study).encode() not in content, name


def test_a_graph_that_reads_its_weights_has_them_checked(study, tmp_path):
    for name, content in files_below(study / "parent").items():
        (tmp_path / name).write_bytes(content[:-1] + b"x" if "weights" in name else content)
    with pytest.raises(UserError, match=r"weights\.safetensors is missing or damaged"):
        Predictor(Bundle.open(tmp_path))


def test_few_images_leave_the_parents_batch_statistics_alone(study):
    old, new = (
        segmenter.read_weights(study / folder / "weights.safetensors")[0]
        for folder in ("parent", "outputs/export")
    )
    assert new["network.1.running_mean"].equal(old["network.1.running_mean"])
    assert not new["network.1.weight"].equal(old["network.1.weight"])
