"""Ensembles, flips and a chosen threshold, from training to the registered model."""

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import ImageOps

from lesionseg.api import Model
from lesionseg.config import read_params
from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.evaluation.threshold import CANDIDATES, FEWEST_IMAGES, best_threshold
from lesionseg.inference.runtime import OpenVino
from lesionseg.inference.scoring import score_logits
from lesionseg.models import segmenter
from lesionseg.steps.train import train
from lesionseg.study import Study
from tests.support import (
    SMALL_NETWORK,
    TINY,
    encoded,
    generated,
    read_csv,
    read_json,
    run_steps,
    write_params,
)

WEIGHTS = "outputs/train/weights.safetensors"
TRAIN = TINY | {"members": 2, "learning_rate": 0.03}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("averaging")
    (folder / "net.py").write_text(SMALL_NETWORK)
    write_params(
        folder,
        data={"hold_out": 0.4},
        model={"name": folder / "net.py"},
        train=TRAIN,
        evaluate={"threshold": "auto", "flips": True},
    )
    run_steps(folder, "download", "prepare", "train", "evaluate", "export", "register")
    return folder


def test_held_out_images_join_validation_and_the_scores_say_so(study):
    assert read_json(study / "data/prepared/audit.json")["counts"] == {
        "train": 58,
        "val": 16 + 38,
        "test": 16,
    }
    assert "40% of training" in read_json(study / "outputs/evaluate/metrics.json")["val"]["data"]


def test_the_graph_is_the_mean_of_every_member_and_flip(study):
    members = segmenter.load_members(read_params(study / "params.yaml").model, study / WEIGHTS)
    pixels = Store(study / "data/prepared/val").pixels(0)
    with torch.no_grad():
        views = [
            np.flip(
                member.eval()(torch.tensor(np.flip(pixels, axes).copy())[None])[0].numpy(), axes
            )
            for member in members
            for axes in ((), (0,), (1,), (0, 1))
        ]
    assert np.abs(views[0] - views[4]).max() > 0.1 and np.abs(views[0] - views[1]).max() > 0.1
    graph = OpenVino(study / "outputs/export/model.onnx", (64, 64), "fp32")
    assert graph(pixels) == pytest.approx(np.mean(views, axis=0), abs=1e-3)
    assert [row["epoch"] for row in read_csv(study / "outputs/train/history.csv")] == list("1234")


def test_the_bundles_threshold_is_the_best_on_validation(study):
    store = Store(study / "data/prepared/val")
    graph = OpenVino(study / "outputs/export/model.onnx", (64, 64), "fp32")
    pairs = [(graph(store.pixels(at)), store.outline(at)) for at in range(len(store))]
    means = {t: np.mean([score_logits(*pair, t)["jaccard"] for pair in pairs]) for t in CANDIDATES}
    manifest = read_json(study / "outputs/export/bundle.json")
    chosen = means[manifest["threshold"]]
    assert chosen == pytest.approx(max(means.values()), abs=0.005) and chosen > means[0.5]
    assert manifest["metrics"]["val"]["jaccard"] == pytest.approx(chosen, abs=1e-3)


def test_too_few_images_or_a_tie_leave_the_threshold_neutral():
    rising = list(range(len(CANDIDATES)))
    assert best_threshold([rising] * FEWEST_IMAGES) == CANDIDATES[-1]
    assert best_threshold([rising] * (FEWEST_IMAGES - 1)) == 0.5
    assert best_threshold([[1] * len(CANDIDATES)] * FEWEST_IMAGES) == 0.5


def test_one_image_in_ten_does_not_move_the_threshold():
    flat, rising = [0.8] * len(CANDIDATES), np.linspace(0.2, 0.9, len(CANDIDATES))
    falling = np.linspace(0.8, 0.79, len(CANDIDATES))
    assert best_threshold([rising, flat, *[falling] * 8]) == 0.5
    assert best_threshold([rising, flat, *[falling] * 8] * 5) == CANDIDATES[-1]


def test_the_registered_model_averages_too(study):
    picture = generated(0)[0]
    model = Model(study / "outputs/export")
    found, mirrored = (model.predict(encoded(p)) for p in (picture, ImageOps.mirror(picture)))
    assert 0 < found.area < found.mask.size
    assert np.mean(found.mask != mirrored.mask[:, ::-1]) < 0.002
    (folder,) = study.glob(".lesionseg/mlartifacts/*/artifacts/models/*")
    served = mlflow.pyfunc.load_model(folder).predict(pd.DataFrame({"image": [encoded(picture)]}))
    assert served["mask"][0] == found.png()
    assert "averages 2 networks and four flips" in (folder / "MODEL_CARD.md").read_text()


def test_an_ensemble_resumes_in_its_second_member(study, tmp_path):
    params, epochs = read_params(study / "params.yaml"), []

    def stop_once(record, status="RUNNING", *_):
        if status == "RUNNING" and record.history:
            epochs.append(len(record.history))
            if epochs[-1] == 3:
                raise KeyboardInterrupt

    arguments = params.model, params.train, Study(tmp_path), study / "data/prepared"
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, tmp_path / "outputs/train", track=stop_once)
    train(*arguments, tmp_path / "outputs/train", track=stop_once)
    assert epochs == [1, 2, 3, 4]
    assert (tmp_path / WEIGHTS).read_bytes() == (study / WEIGHTS).read_bytes()


def test_fine_tuning_keeps_each_member_and_drops_none(study, tmp_path):
    def tune(**changes):
        settings = TRAIN | {"start_from": study / "outputs/export", "epochs": 1} | changes
        write_params(tmp_path, model={"name": study / "net.py"}, train=settings)
        run_steps(tmp_path, "download", "prepare", "train")

    with pytest.raises(UserError, match="an ensemble of 2"):
        tune(members=1)
    tune(rate_factors=[["0.*", 0]])
    config = read_params(study / "params.yaml").model
    for old, new in zip(
        *(segmenter.load_members(config, folder / WEIGHTS) for folder in (study, tmp_path)),
        strict=True,
    ):
        assert new.network[0].weight.equal(old.network[0].weight)
        assert not new.network[3].weight.equal(old.network[3].weight)
