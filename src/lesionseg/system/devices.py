"""Choosing the fastest way to run on this machine."""

import os
from dataclasses import dataclass
from importlib.util import find_spec

import torch

from lesionseg.errors import UserError
from lesionseg.system.process import core_count, keep_freed_memory

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# Compiling takes minutes, which a shorter run does not win back.
_STEPS_WORTH_COMPILING = 10_000


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto") -> "Hardware":
        if device == "cuda" and not torch.cuda.is_available():
            raise UserError("train.device is 'cuda', but torch finds no GPU. Use 'auto' or 'cpu'.")
        if device != "cpu" and torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
            torch.backends.cudnn.benchmark = True
            fastest = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
            device = "cuda"
        else:
            keep_freed_memory()
            # Emulated bf16 is slower than fp32.
            fastest = "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
            device = "cpu"
        return cls(torch.device(device), fastest if precision == "auto" else precision)

    @property
    def on_gpu(self) -> bool:
        return self.device.type == "cuda"

    @property
    def loader_workers(self) -> int:
        # On a CPU, loading is about 1% of a step, and a worker would take a core from the model.
        cores = max(1, core_count() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
        return min(cores - 1, 12) if self.on_gpu else 0

    def compiling_pays(self, steps: int) -> bool:
        return (
            self.on_gpu
            and steps >= _STEPS_WORTH_COMPILING
            and find_spec("triton") is not None
            and torch.cuda.get_device_capability() >= (8, 0)
        )

    def autocast(self) -> torch.autocast:
        reduced = self.precision != "fp32"
        return torch.autocast(
            self.device.type, _DTYPES[self.precision] if reduced else None, reduced
        )

    def describe(self) -> str:
        where = (
            torch.cuda.get_device_name()
            if self.on_gpu
            else f"{torch.get_num_threads()} CPU threads"
        )
        return f"{where}, {self.precision}"


def require_gpus(count: int) -> None:
    """A cluster can drop a request for GPUs without a word, and a CPU would then take days."""
    if count and (found := torch.cuda.device_count()) < count:
        raise UserError(
            f"This step was promised {count} GPUs, and torch finds {found}. Check the backend's "
            "release, the node's driver and `gpu` in pipelines/cluster.yaml."
        )
