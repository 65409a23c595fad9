"""What a network costs: its size, its arithmetic and its latency."""

import timeit

import torch
from torch.utils.flop_counter import FlopCounterMode

from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import Segmenter, build

_WARM_UP, _TIMINGS = 2, 12


def count(config: ModelConfig, size: tuple[int, int]) -> dict[str, int]:
    """Parameters, and one image's multiply-accumulates in convolutions and matrix products."""
    with torch.device("meta"), FlopCounterMode(display=False) as counter:
        model = build(config).eval()
        model(torch.empty(1, *size, 3, dtype=torch.uint8))
    parameters = sum(parameter.numel() for parameter in model.parameters())
    return {"parameters": parameters, "macs": counter.get_total_flops() // 2}


def latency(model: Segmenter, size: tuple[int, int], device: torch.device) -> float:
    """The seconds for one image, in fp32: the least, since other work can only add to them."""
    model.eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    pixels = torch.randint(256, (1, *size, 3), dtype=torch.uint8, device=device)
    with torch.no_grad():
        seconds = timeit.repeat(lambda: model(pixels).cpu(), number=1, repeat=_WARM_UP + _TIMINGS)
    return min(seconds[_WARM_UP:])
