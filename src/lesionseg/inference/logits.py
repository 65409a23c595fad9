"""Running a torch network over stored images."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from lesionseg.data.store import Store
from lesionseg.hardware import Hardware


def predict_logits(
    model: torch.nn.Module, store: Store, hardware: Hardware, positions: Sequence[int] | None = None
) -> Iterator[NDArray[np.float32]]:
    """Yield each image's logits."""
    model.eval().to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    batch_size = 32 if hardware.on_gpu else 8
    positions = range(len(store)) if positions is None else positions
    for start in range(0, len(positions), batch_size):
        pixels = np.stack([store.pixels(at) for at in positions[start : start + batch_size]])
        batch = torch.from_numpy(pixels).to(hardware.device)
        with torch.no_grad(), hardware.autocast():
            logits = model(batch)
        yield from logits.float().cpu().numpy()
