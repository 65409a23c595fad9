"""The processes that train one network together under `torchrun`. Usually there is just one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from timm.layers import convert_sync_batchnorm
from torch import Tensor, distributed, nn

from lesionseg.system.devices import Hardware


@dataclass(frozen=True)
class World:
    rank: int = 0
    size: int = 1

    @classmethod
    @contextmanager
    def joined(cls, hardware: Hardware) -> Iterator["World"]:
        if int(os.environ.get("WORLD_SIZE", "1")) == 1:
            yield cls()
            return
        distributed.init_process_group("nccl" if hardware.on_gpu else "gloo")
        yield cls(distributed.get_rank(), distributed.get_world_size())
        distributed.destroy_process_group()  # after an error it could hang, and torchrun cleans up

    @property
    def is_main(self) -> bool:
        """The main process alone writes checkpoints, outputs and messages."""
        return self.rank == 0

    def share[Value](self, items: Sequence[Value]) -> Sequence[Value]:
        """This process's part. Parts may be unequal, because padding would count images twice."""
        return items[self.rank :: self.size]

    def gather[Value](self, items: list[Value]) -> list[Value]:
        if self.size == 1:
            return items
        parts: list[Any] = [None] * self.size
        distributed.all_gather_object(parts, items)
        return [item for part in parts for item in part]

    def from_main[Value](self, make: Callable[[], Value]) -> Value:
        """What the main process makes, because other nodes do not see its disk."""
        box = [make() if self.is_main else None]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]  # type: ignore[return-value]

    def mean(self, value: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(value := value / self.size)
        return value

    def replicate(self, module: nn.Module, hardware: Hardware) -> nn.Module:
        if self.size == 1:
            return module
        if hardware.on_gpu:  # torch synchronises BN on GPUs alone
            module = convert_sync_batchnorm(module)
        # A static graph allows unused parameters.
        return nn.parallel.DistributedDataParallel(module, static_graph=True)


ALONE = World()
