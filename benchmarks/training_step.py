"""Res-CDD-Net's training step beside the same network in a plain fp32 PyTorch loop."""

import multiprocessing
import resource
import statistics
import timeit
from concurrent.futures import ProcessPoolExecutor

import torch

from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import build
from lesionseg.system.devices import Hardware
from lesionseg.training.config import TrainConfig
from lesionseg.training.losses import segmentation_loss
from lesionseg.training.trainer import Trainer

WARM_UP, STEPS = 3, 7


def plain_step(model, config, pixels, masks):
    device = "cuda" if torch.cuda.is_available() else "cpu"
    images, masks = model.normalise(pixels).contiguous().to(device), masks.to(device)
    network = model.network.to(device)
    optimiser = torch.optim.Adam(network.parameters(), config.learning_rate)

    def step():
        optimiser.zero_grad()
        loss = segmentation_loss(network(images), masks, config.bce_weight, config.dice_weight)
        loss.backward()
        optimiser.step()
        return loss.item()

    return step, "fp32"


def our_step(model, config, pixels, masks):
    hardware = Hardware.choose()
    trainer = Trainer(model, config, hardware, steps_per_epoch=STEPS)
    batch = pixels.to(hardware.device), masks.to(hardware.device)
    return lambda: trainer.step(*batch)[0].item(), hardware.describe()


def measure(make_step, recipe):
    config = TrainConfig(recipe=recipe)
    shape = (config.batch_size, *config.size)
    pixels = torch.randint(256, (*shape, 3), dtype=torch.uint8)
    step, how = make_step(build(ModelConfig()), config, pixels, torch.rand(shape) > 0.7)
    seconds = statistics.median(timeit.repeat(step, number=1, repeat=WARM_UP + STEPS)[WARM_UP:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"  {make_step.__name__:<10} {shape[0] / seconds:5.1f} images/s, {peak:.1f} GB ({how})")
    return seconds


if __name__ == "__main__":
    # A new process for each, because our path changes the allocator for the whole process.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for recipe in ("paper", "quick"):
            print(f"{recipe}:", flush=True)
            plain, ours = (
                pool.submit(measure, step, recipe).result() for step in (plain_step, our_step)
            )
            print(f"  {plain / ours:.2f}x", flush=True)
