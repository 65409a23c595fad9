"""Training batches, as a pure function of the seed and the epoch."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from lesionseg.data.augment import Augmenter
from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.system.devices import Hardware
from lesionseg.training.config import TrainConfig
from lesionseg.training.ddp import ALONE, World

Draw = tuple[int, int, int]  # the epoch, the place within it, and the image


class Batches(Dataset[tuple[NDArray[np.uint8], NDArray[np.uint8]]]):
    def __init__(self, store: Store, config: TrainConfig, world: World = ALONE) -> None:
        self._store, self._config, self._world = store, config, world
        self._augment = Augmenter(config.augmentation)
        self._passes = max(1, math.ceil(config.min_epoch_size / len(store)))
        self.size = min(config.batch_size, self._passes * len(store))  # over all processes
        if self.size < world.size:
            raise UserError(
                f"A batch of {self.size} images cannot be shared among {world.size} processes. "
                "Raise train.batch_size, or use fewer."
            )
        # Whole batches only: a small last one gives noisy BN statistics, and fits no CUDA graph.
        self.per_epoch = self._passes * len(store) // self.size

    def __getitem__(self, draw: Draw) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        image = draw[2]
        mask = self._store.small_mask(image).view(np.uint8)
        return self._augment(self._store.pixels(image), mask, (self._config.seed, *draw))

    def _draws(self, first_epoch: int) -> Iterator[list[Draw]]:
        for epoch in range(first_epoch, self._config.epochs):
            generator = np.random.default_rng((self._config.seed, epoch))
            order = [
                int(i) for _ in range(self._passes) for i in generator.permutation(len(self._store))
            ]
            for start in range(0, self.per_epoch * self.size, self.size):
                places = self._world.share(range(start, start + self.size))
                yield [(epoch, at, order[at]) for at in places]

    def stream(self, first_epoch: int, hardware: Hardware) -> Iterator[list[Tensor]]:
        """Every remaining batch in one stream, so that workers load ahead during validation."""
        loader = DataLoader(
            self,
            batch_sampler=self._draws(first_epoch),
            num_workers=hardware.loader_workers,
            pin_memory=hardware.on_gpu,
            generator=torch.Generator(),  # or it would draw from the stream that dropout uses
        )
        return iter(loader)
