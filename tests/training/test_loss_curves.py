"""A seeded loss curve for each shipped recipe, so that no change to training goes unnoticed.

After a change that is meant, run this file as a module to write the curves again.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from lesionseg.config import Params
from lesionseg.models.segmenter import build
from lesionseg.system.devices import Hardware
from lesionseg.training.batches import Batches
from lesionseg.training.recipes import RECIPES
from lesionseg.training.trainer import Trainer
from tests.support import generated

CURVES = Path(__file__).with_name("loss_curves.json")
NETWORKS = {"demo": "res-cdd-net", "paper": "res-cdd-net", "msfa-paper": "msfa-net"}
CASES = [f"{recipe} {NETWORKS.get(recipe, 'atto-fpn')}" for recipe in RECIPES]
CASES += ["quick convnext-fpn", "best convnext-fpn"]
STEPS = 4


class Images:
    def __len__(self):
        return 64

    def pixels(self, at):
        return np.array(generated(at % 8)[0].resize((64, 64)))

    def small_mask(self, at):
        return np.array(generated(at % 8)[1].resize((64, 64))) > 127


def curve(case):
    """The recipe's own settings, and its first losses from a random start on small images."""
    recipe, name = case.split()
    params = Params.model_validate({"model": {"name": name}, "train": {"recipe": recipe}})
    config, hardware = params.train.model_copy(update={"epochs": 1}), Hardware.choose("cpu", "fp32")
    torch.manual_seed(0)
    trainer = Trainer(build(params.model), config, hardware, STEPS)
    trainer.start_epoch()
    batches = zip(range(STEPS), Batches(Images(), config).stream(0, hardware), strict=False)
    return {
        "length": [params.train.members, params.train.epochs, *params.train.size],
        "losses": [round(trainer.step(*batch)[0].item(), 4) for _, batch in batches],
    }


@pytest.mark.parametrize("case", CASES)
def test_the_loss_curve_is_unchanged(case):
    found, expected = curve(case), json.loads(CURVES.read_text())[case]
    assert found["length"] == expected["length"]
    # Adam magnifies rounding, which differs between processors, a little more at each step.
    for step, pair in enumerate(zip(found["losses"], expected["losses"], strict=True)):
        assert pair[0] == pytest.approx(pair[1], rel=(0.0003, 0.005, 0.01, 0.02)[step])


if __name__ == "__main__":
    lines = (f" {json.dumps(case)}: {json.dumps(curve(case))}" for case in CASES)
    CURVES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
