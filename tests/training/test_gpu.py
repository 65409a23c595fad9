"""The CUDA path. These skip on a machine with no GPU."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from lesionseg.inference.logits import predict_logits
from lesionseg.models.config import NETWORKS, ModelConfig
from lesionseg.models.segmenter import build
from lesionseg.system.devices import Hardware
from lesionseg.training.config import TrainConfig
from lesionseg.training.trainer import Trainer
from tests.support import generated, shell

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

# Two processes share one GPU, which NCCL refuses and gloo allows.
TWO_PROCESSES = """
import copy, os, torch
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import build
from lesionseg.system.devices import Hardware
from lesionseg.training.config import TrainConfig
from lesionseg.training.ddp import ALONE, World
from lesionseg.training.trainer import Trainer

def update(model, world):
    trainer = Trainer(model, TrainConfig(recipe="paper"), hardware, 1, world)
    loss, _ = trainer.step(world.share(pixels), world.share(pixels[..., 0] > 127), len(pixels))
    return loss, {n: b for n, b in model.named_buffers() if "running" in n}

os.environ["LOCAL_RANK"] = "0"
torch.manual_seed(0)
hardware, pixels = Hardware.choose("cuda", "fp32"), torch.randint(256, (5, 64, 64, 3)).cuda()
model = build(ModelConfig(name="res-cdd-net"))
alone = update(copy.deepcopy(model), ALONE)
torch.distributed.init_process_group("gloo")
world = World(torch.distributed.get_rank(), 2)
torch.testing.assert_close(update(model, world), alone, rtol=1e-2, atol=1e-3)
print("matched")
"""


def batch(first):
    sides = zip(*(generated(first + n) for n in range(4)), strict=True)
    pixels, masks = (np.stack([picture.resize((96, 64)) for picture in side]) for side in sides)
    return torch.tensor(pixels).cuda(), torch.tensor(masks > 127).cuda()


def losses(model, precision, steps=10):
    torch.manual_seed(0)
    config = TrainConfig(epochs=1, learning_rate=3e-4)
    trainer = Trainer(model, config, Hardware.choose("cuda", precision), steps)
    return [trainer.step(*batch(step % 3))[0].item() for step in range(steps)]


@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_learns_in_bf16(name):
    seen = losses(build(ModelConfig(name=name)), "bf16")
    assert seen[-1] < seen[0]


@pytest.mark.parametrize("name", NETWORKS)
def test_a_replayed_step_has_the_gradients_of_a_plain_one(name, monkeypatch):
    # Otherwise two plain runs of DeepLab differ by a hundredth.
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    replayed = build(ModelConfig(name=name))
    plain, found = copy.deepcopy(replayed), []
    plain.is_built_in = False
    # The weights stay put, or Adam would magnify the noise of unordered sums.
    config = TrainConfig(epochs=1, learning_rate=1e-20, lovasz_weight=1)
    for model in (plain, replayed):
        trainer = Trainer(model, config, Hardware.choose("cuda", "fp32"), 5)
        for step in range(5):
            torch.manual_seed(step)
            _, logits = trainer.step(*batch(4 * step))
        gradients = [p.grad.flatten() for p in model.parameters() if p.grad is not None]
        found.append(
            (logits, torch.cat(gradients), torch.cat([*map(torch.ravel, model.buffers())]))
        )
    for expected, actual in zip(*found, strict=True):
        assert (actual - expected).norm() < 0.01 * expected.norm()


def test_fp16_learns():
    seen = losses(build(ModelConfig(name="res-cdd-net")), "fp16", 25)
    assert seen[-1] < 0.95 * seen[0]


def test_fp32_logits_are_those_of_the_cpu():
    model, pixels = build(ModelConfig(name="res-cdd-net")), batch(0)[0].cpu().numpy()
    store, found = SimpleNamespace(pixels=pixels.__getitem__), []
    for device in ("cpu", "cuda"):
        hardware = Hardware.choose(device, "fp32")
        found.append(np.stack(list(predict_logits(hardware.place(model), store, hardware, [0, 1]))))
    assert np.abs(found[0] - found[1]).max() < 2e-5 * np.abs(found[0]).max()


def test_processes_share_their_batch_statistics(tmp_path):
    (tmp_path / "update.py").write_text(TWO_PROCESSES)
    launch = ["python", "-m", "torch.distributed.run", "--nproc-per-node=2"]
    assert shell(tmp_path, *launch, "update.py").count("matched") == 2
