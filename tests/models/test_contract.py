"""What every network must do. A new entry in NETWORKS is covered without a change here."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from lesionseg.commands.models import list_models
from lesionseg.config import Params
from lesionseg.errors import UserError
from lesionseg.inference.fusion import fused
from lesionseg.inference.graph import write_onnx
from lesionseg.inference.runtime import OnnxRuntime, OpenVino
from lesionseg.models import segmenter
from lesionseg.models.config import NETWORKS, ModelConfig
from lesionseg.models.cost import count
from lesionseg.system.devices import Hardware
from lesionseg.training.config import TrainConfig
from lesionseg.training.trainer import Trainer
from tests.support import generated

pytestmark = pytest.mark.slow

SIZE = (64, 96)
STEPS = 8
DOCS = Path(__file__).parents[2] / "docs"


def small_batch():
    """Real images where they can be had, and generated ones elsewhere."""
    pairs = [generated(number) for number in range(2)]
    if folder := os.environ.get("LESIONSEG_TEST_DATA"):
        base = f"{folder}/data/isic2017-small/ISIC-2017_Training"
        pairs = [
            (
                Image.open(f"{base}_Data/{id}.jpg"),
                Image.open(f"{base}_Part1_GroundTruth/{id}_segmentation.png"),
            )
            for id in ("ISIC_0000000", "ISIC_0000001")
        ]
    pixels, masks = (
        np.stack([picture.resize(SIZE[::-1]) for picture in side])
        for side in zip(*pairs, strict=True)
    )
    return torch.from_numpy(pixels), torch.from_numpy(masks > 127)


def assert_contract(config, folder):
    torch.manual_seed(0)
    model, (pixels, masks) = segmenter.build(config), small_batch()
    rate = 1e-2 if count(config, SIZE)["parameters"] < 1e6 else 1e-3
    recipe = TrainConfig(learning_rate=rate, schedule="halving")
    trainer = Trainer(model, recipe, Hardware.choose("cpu"), STEPS)
    losses = [trainer.step(pixels, masks)[0].item() for _ in range(STEPS)]
    assert min(losses[-3:]) < 0.9 * losses[0]

    segmenter.save_weights([model.state_dict()], folder / "weights")
    loaded = segmenter.load(config, folder / "weights")
    with torch.no_grad():
        expected = model.eval()(pixels).numpy()
        tolerance = 1e-3 * max(1, np.abs(expected).max())
        assert expected.shape == masks.shape
        assert np.abs(loaded(pixels).numpy() - expected).max() < tolerance

    write_onnx(fused(loaded), SIZE, folder / "model.onnx")
    graph = folder / "model.onnx"
    for runtime in (OpenVino(graph, SIZE, "fp32"), OnnxRuntime(graph, "CPUExecutionProvider")):
        assert np.abs(runtime(pixels[0].numpy()) - expected[0]).max() < tolerance


@pytest.mark.parametrize("name", NETWORKS)
def test_it_learns_saves_loads_exports_and_predicts_alike(name, tmp_path):
    assert_contract(ModelConfig(name=name), tmp_path)


def test_so_does_the_network_that_the_docs_add(tmp_path):
    source = (DOCS / "networks.md").read_text().split("```python\n")[1].split("```")[0]
    (tmp_path / "mine.py").write_text(source)
    assert_contract(ModelConfig(name=str(tmp_path / "mine.py"), options={"width": 8}), tmp_path)
    with pytest.raises(UserError, match="widht"):
        segmenter.build(ModelConfig(name=str(tmp_path / "mine.py"), options={"widht": 8}))


def test_parameter_counts_are_within_one_percent_of_table_11():
    published = {
        "unet": 34.53,
        "ce-net": 29.00,
        "bio-net": 14.96,
        "unet++": 9.16,
        "deeplabv3+": 54.51,
        "transunet": 106.10,
        "swin-unet": 27.12,
        "utnet": 14.41,
    }
    rows = {row["name"]: row for row in list_models()}
    assert {name: rows[name]["parameters"] / 1e6 for name in published} == pytest.approx(
        published, rel=0.01
    )
    assert rows["unet"]["macs"] == pytest.approx(49.10e9, rel=0.01)


def test_bio_nets_iterations_share_their_convolutions():
    once, twice = (
        count(ModelConfig(name="bio-net", options={"iterations": n}), SIZE) for n in (1, 2)
    )
    assert once["parameters"] < twice["parameters"] < 1.01 * once["parameters"]
    assert twice["macs"] > 1.5 * once["macs"]


def test_msfa_nets_auxiliary_losses_count_by_their_weights():
    def first_loss(weight):
        torch.manual_seed(0)
        model = segmenter.build(
            ModelConfig(name="msfa-net", options={"auxiliary_weights": [weight] * 3})
        )
        return (
            Trainer(model, TrainConfig(), Hardware.choose("cpu"), 1).step(*small_batch())[0].item()
        )

    none, half, whole = map(first_loss, (0, 0.5, 1))
    assert whole - half == pytest.approx(half - none, rel=1e-4) and half > none


def test_the_paper_recipe_is_each_networks_own():
    def recipe(name, **given):
        return Params.model_validate(
            {"model": {"name": name}, "train": {"recipe": "paper", "size": None, **given}}
        ).train

    assert (recipe("utnet").size, recipe("utnet").batch_size) == ((256, 256), 6)
    assert (recipe("msfa-net").schedule, recipe("msfa-net", epochs=3).epochs) == ("lraa", 3)
