"""Choosing the fastest way to run on this machine."""

import os
import re
import shutil
import sysconfig
import warnings
from dataclasses import dataclass
from pathlib import Path

import torch

from lesionseg.errors import UserError
from lesionseg.system.process import core_count, cpu_name, keep_freed_memory

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto") -> "Hardware":
        if device == "cuda" and not usable_gpus():
            cause = gpu_fault() or "torch finds no GPU."
            raise UserError(f"train.device is 'cuda'. {cause} Or set train.device to 'cpu'.")
        if device != "cpu" and usable_gpus():
            torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
            # Left alone, "fp32" convolutions keep only ten bits of each number.
            torch.backends.cudnn.allow_tf32 = precision != "fp32"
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
        cores = max(1, core_count() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")) // _jobs())
        return min(cores - 1, 12) if self.on_gpu else 0

    def place[Module: torch.nn.Module](self, model: Module) -> Module:
        return model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def autocast(self) -> torch.autocast:
        reduced = self.precision != "fp32"
        return torch.autocast(
            self.device.type, _DTYPES[self.precision] if reduced else None, reduced
        )

    def describe(self) -> str:
        count = torch.get_num_threads()
        threads = f"{count} thread{'s' * (count > 1)} of {cpu_name()}"
        where = torch.cuda.get_device_name() if self.on_gpu else threads
        return f"{where}, {self.precision}" + f", shared by {_jobs()} jobs" * (_jobs() > 1)


def _jobs() -> int:
    """How many trainings `lesionseg papers run` has started side by side."""
    return int(os.environ.get("LESIONSEG_JOBS", "1"))


def usable_gpus() -> int:
    return 0 if gpu_fault() else torch.cuda.device_count()


def gpu_fault() -> str | None:
    """Why a GPU that this machine has cannot be used. torch counts it all the same."""
    with warnings.catch_warnings(action="ignore"):  # torch's own say the same at length
        if not torch.cuda.device_count():
            return None
        if not torch.cuda.is_available():
            return (
                f"This machine has a GPU, but CUDA {torch.version.cuda} cannot start on it, most "
                "likely because its driver is too old. Update the driver (CUDA 13 needs 580), or "
                "install a build of torch for an older CUDA."
            )
        major, minor = torch.cuda.get_device_capability()
        built_for = [int(re.sub(r"\D", "", name)) for name in torch.cuda.get_arch_list()]
        if "+rocm" not in torch.__version__ and 10 * major + minor < min(built_for, default=0):
            return (
                f"This build of torch has no code for the {torch.cuda.get_device_name()}. Install "
                "a build for an older CUDA, or use a newer card."
            )
    return None


def require_gpus(count: int) -> None:
    """A cluster can drop a request for GPUs without a word, and a CPU would then take days."""
    if count and (found := usable_gpus()) < count:
        advice = "Check the backend's release, the node's driver and `gpu` in cluster.yaml."
        raise UserError(
            f"This step was promised {count} GPUs, and can use {found}. {gpu_fault() or advice}"
        )


def require_compiler(hardware: Hardware) -> None:
    """torch.compile would fail at the first step, with pages of its own traceback."""
    variable, names = ("CC", ("gcc", "clang")) if hardware.on_gpu else ("CXX", ("g++", "clang++"))
    has_compiler = any(
        map(shutil.which, [os.environ[variable]] if variable in os.environ else names)
    )
    if not (has_compiler and Path(sysconfig.get_path("include"), "Python.h").exists()):
        raise UserError(
            f"train.compile needs {names[0]} and Python's headers (Debian: build-essential and "
            "python3-dev). Install them, or set train.compile to false."
        )
