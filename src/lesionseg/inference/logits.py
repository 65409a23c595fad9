"""Running a torch network over stored images."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from lesionseg.data.store import Store
from lesionseg.system.devices import Hardware


def predict_logits(
    model: torch.nn.Module, store: Store, hardware: Hardware, positions: Sequence[int] | None = None
) -> Iterator[NDArray[np.float32]]:
    """Yield each image's logits. `hardware.place` must have moved the model."""
    model.eval()
    batch_size = 32 if hardware.on_gpu else 8
    positions = range(len(store)) if positions is None else positions
    is_fp32_cpu = not hardware.on_gpu and hardware.precision == "fp32"
    kernels = _LinearAsConvolution() if is_fp32_cpu else nullcontext()
    for start in range(0, len(positions), batch_size):
        pixels = np.stack([store.pixels(at) for at in positions[start : start + batch_size]])
        batch = torch.from_numpy(pixels).to(hardware.device)
        with torch.no_grad(), hardware.autocast(), kernels:
            logits = model(batch)
        yield from logits.float().cpu().numpy()


class _LinearAsConvolution(TorchFunctionMode):
    """torch gives fp32 convolutions to oneDNN, and linear layers to MKL, which is slow on AMD."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        return (_linear if func is F.linear else func)(*args, **(kwargs or {}))


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    channels = input.shape[-1]
    column = input.reshape(1, -1, 1, channels).permute(0, 3, 1, 2)  # channels-last, with no copy
    found = F.conv2d(column, weight.reshape(-1, channels, 1, 1), bias)
    return found.permute(0, 2, 3, 1).reshape(*input.shape[:-1], *weight.shape[:-1])
