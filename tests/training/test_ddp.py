"""Two gloo processes under torchrun, beside one process."""

import pytest
import torch
from safetensors.torch import load_file

from tests.support import (
    SMALL_NETWORK,
    TINY,
    lesionseg,
    read_csv,
    run_steps,
    shell,
    write_pairs,
    write_params,
)

pytestmark = pytest.mark.slow

TORCHRUN = ["torchrun", "--nproc-per-node=2", "--local-addr=127.0.0.1", "--rdzv-backend=c10d"]
TORCHRUN += ["--rdzv-endpoint=127.0.0.1:0"]

# BN is synchronised on GPUs alone.
WITHOUT_BN = SMALL_NETWORK.replace("nn.BatchNorm2d(8)", "nn.GroupNorm(2, 8)")
# In float64, so that rounding hides nothing. Five images make the two shares unequal.
ONE_UPDATE = """
import copy, torch
from lesionseg.system.devices import Hardware
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import build
from lesionseg.training.config import TrainConfig
from lesionseg.training.ddp import ALONE, World
from lesionseg.training.trainer import Trainer

def update(model, world):
    gradients = {}
    trainer = Trainer(model, TrainConfig(recipe="paper"), hardware, 1, world)
    trainer._optimiser.register_step_pre_hook(
        lambda *_: gradients.update({n: p.grad.clone() for n, p in model.named_parameters()})
    )
    loss, _ = trainer.step(world.share(pixels), world.share(pixels[..., 0] > 127), len(pixels))
    return loss, gradients, model.state_dict()

torch.manual_seed(0)
hardware, pixels = Hardware.choose("cpu", "fp32"), torch.randint(256, (5, 64, 64, 3))
model = build(ModelConfig(name="net.py")).double()
alone = update(copy.deepcopy(model), ALONE)
with World.joined(hardware) as world:
    torch.testing.assert_close(update(model, world), alone, rtol=1e-4, atol=1e-5)
    print("matched in a world of", world.size)
"""


def test_an_update_matches_that_of_one_process(tmp_path):
    (tmp_path / "net.py").write_text(WITHOUT_BN)
    (tmp_path / "update.py").write_text(ONE_UPDATE)
    assert shell(tmp_path, *TORCHRUN, "update.py").count("matched in a world of") == 2


def test_two_processes_train_and_score_as_one_does_and_later_steps_accept_it(tmp_path):
    write_pairs(tmp_path / "photos", 20)  # three are for validation, so one process has two
    (tmp_path / "net.py").write_text(WITHOUT_BN)
    write_params(
        tmp_path,
        data={"name": "custom", "source": "photos"},
        model={"name": "net.py"},
        train=TINY | {"precision": "fp32", "learning_rate": 0.03},
    )
    run_steps(tmp_path, "download", "prepare", "train")
    job = ["--module", "lesionseg", "train-job", "--state", tmp_path]
    assert "with 2 x" in shell(tmp_path, *TORCHRUN, *job)

    (shared,), alone = (tmp_path / "trained").glob("[!.]*"), tmp_path / "outputs/train"
    torch.testing.assert_close(
        *(load_file(folder / "weights.safetensors") for folder in (shared, alone)),
        rtol=1e-3,
        atol=1e-4,
    )
    for ours, theirs in zip(*(read_csv(f / "history.csv") for f in (shared, alone)), strict=True):
        for name in ("train_loss", "train_jaccard", "val_jaccard"):
            assert float(ours[name]) == pytest.approx(float(theirs[name]), abs=5e-4)
    lesionseg(tmp_path, "evaluate", "--trained", shared)
    assert (tmp_path / "outputs/evaluate/metrics.json").exists()
