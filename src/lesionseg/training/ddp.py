"""The processes that train one network together under `torchrun`. Usually there is just one."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from lesionseg.system.devices import Hardware

Value = TypeVar("Value")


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
        """The leader alone writes checkpoints, outputs and messages."""
        return self.rank == 0

    def share(self, items: Sequence[Value]) -> Sequence[Value]:
        """This process's part. Parts may be unequal, because padding would count images twice."""
        return items[self.rank :: self.size]

    def gather(self, items: list[Value]) -> list[Value]:
        if self.size == 1:
            return items
        parts: list[Any] = [None] * self.size
        distributed.all_gather_object(parts, items)
        return [item for part in parts for item in part]

    def from_main(self, make: Callable[[], Value]) -> Value:
        """What the leader makes, because other nodes do not see its disk."""
        box = [make() if self.is_main else None]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]  # type: ignore[return-value]

    def mean(self, value: Tensor) -> Tensor:
        return value if self.size == 1 else _Sum.apply(value) / self.size

    def replicate(self, module: nn.Module) -> nn.Module:
        if self.size == 1:
            return module
        # A static graph allows unused parameters.
        return nn.parallel.DistributedDataParallel(module, static_graph=True)

    def synchronised_batch_norm(self) -> AbstractContextManager[object]:
        return nullcontext() if self.size == 1 else _SynchronisedBatchNorm()


class _Sum(torch.autograd.Function):
    """The sum over all processes, as is its gradient."""

    @staticmethod
    def forward(_: Any, value: Tensor) -> Tensor:
        total = value.clone(memory_format=torch.contiguous_format)
        distributed.all_reduce(total)
        return total

    @staticmethod
    def backward(_: Any, gradient: Tensor) -> Tensor:
        return _Sum.apply(gradient)


class _SynchronisedBatchNorm(TorchFunctionMode):
    """Makes every BN use the whole batch's statistics, whatever its class.

    torch's SyncBatchNorm refuses CPUs, so it could be neither used nor tested on one.
    """

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is F.batch_norm and kwargs["training"]:
            return _batch_norm(*args, **kwargs)
        return func(*args, **kwargs)


def _batch_norm(
    x: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    *,
    weight: Tensor | None,
    bias: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> Tensor:
    wide = x.to(torch.promote_types(x.dtype, torch.float32))
    variance, mean = (
        value.double() for value in torch.var_mean(wide, [0, *range(2, x.ndim)], correction=0)
    )
    moments = torch.stack([torch.ones_like(mean), mean, variance + mean**2])
    count, total, squares = _Sum.apply(moments * (x.numel() // x.shape[1]))
    mean = total / count
    variance = squares / count - mean**2
    if running_mean is not None and running_var is not None:
        with torch.no_grad():
            running_mean.lerp_(mean.to(running_mean.dtype), momentum)
            running_var.lerp_((variance * count / (count - 1)).to(running_var.dtype), momentum)
    scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - mean * scale
    scale, shift = (v.to(wide.dtype).view(-1, *[1] * (x.ndim - 2)) for v in (scale, shift))
    return torch.addcmul(shift, wide, scale).to(x.dtype)


ALONE = World()
