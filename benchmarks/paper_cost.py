"""The hours that the `paper` budget would take here, from each network's measured step."""

import timeit
from collections import defaultdict
from functools import cache

import torch

from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import build
from lesionseg.papers.plan import Plan
from lesionseg.system.devices import Hardware
from lesionseg.training.config import TrainConfig
from lesionseg.training.trainer import Trainer

TRAINING_IMAGES = {"isic2016": 700, "isic2017": 2000, "isic2018": 1814}
HARDWARE = Hardware.choose()


@cache
def images_per_second(name, size, batch_size):
    """A network's variants are taken to cost what its default form does."""
    trainer = Trainer(build(ModelConfig(name=name)), TrainConfig(), HARDWARE, 1)
    pixels = torch.randint(256, (batch_size, *size, 3), dtype=torch.uint8, device=HARDWARE.device)
    seconds = timeit.repeat(
        lambda: trainer.step(pixels, pixels[..., 0] > 127)[0].item(), number=1, repeat=3
    )
    return batch_size / min(seconds)


if __name__ == "__main__":
    hours = defaultdict(float)
    for experiment in Plan().experiments:
        if images := TRAINING_IMAGES.get(experiment.dataset):
            train = experiment.unreduced.train
            kind = experiment.unreduced.model.name, train.size, train.batch_size
            hours[kind] += train.epochs * images / images_per_second(*kind) / 3600
    for kind, total in hours.items():
        print(f"{kind[0]:<12} {kind[1]} {images_per_second(*kind):6.1f} images/s {total:6.1f} h")
    print(
        f"{sum(hours.values()):.0f} h for one seed, without validation, with {HARDWARE.describe()}"
    )
