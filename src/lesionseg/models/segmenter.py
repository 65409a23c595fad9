"""A network together with the normalisation of its input."""

import inspect
import runpy
from importlib import import_module
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from lesionseg.errors import UserError
from lesionseg.models.config import ModelConfig


class Segmenter(nn.Module):
    """Takes N x H x W x 3 bytes and gives N x H x W logits.

    Normalising here puts it into the weights and the ONNX graph, so no caller can do it otherwise.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network
        expected = getattr(getattr(network, "encoder", None), "pretrained_cfg", {})
        self.register_buffer(
            "mean", 255 * torch.tensor(expected.get("mean", IMAGENET_DEFAULT_MEAN))
        )
        self.register_buffer(
            "deviation", 255 * torch.tensor(expected.get("std", IMAGENET_DEFAULT_STD))
        )

    def normalise(self, pixels: Tensor) -> Tensor:
        return ((pixels.to(self.mean.dtype) - self.mean) / self.deviation).permute(0, 3, 1, 2)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(self.normalise(pixels))[:, 0]

    def supervised(self, pixels: Tensor) -> list[tuple[float, Tensor]]:
        """The logits that training compares with the mask, with their weights, the output first."""
        auxiliary = getattr(self.network, "with_auxiliary", None)
        if auxiliary is None:
            return [(1, self(pixels))]
        return [(weight, logits[:, 0]) for weight, logits in auxiliary(self.normalise(pixels))]


def build(config: ModelConfig, encoder_weights: str | Path | None = None) -> Segmenter:
    row = config.network
    if config.is_file:
        return Segmenter(_from_file(config, pretrained=encoder_weights is not None))
    weights = {"encoder_weights": encoder_weights} if row.weights else {}
    return Segmenter(getattr(import_module(row.module), row.builder)(**weights, **config.options))


def _from_file(config: ModelConfig, pretrained: bool) -> nn.Module:
    builder = runpy.run_path(config.name).get(config.network.builder)
    try:
        inspect.signature(builder).bind(pretrained=pretrained, **config.options)  # type: ignore[arg-type]
    except TypeError as error:
        raise UserError(
            f"{config.name} must define build(pretrained, ...), taking each of model.options: "
            f"{error}."
        ) from None
    return builder(pretrained=pretrained, **config.options)  # type: ignore[misc]


def save_weights(state: dict[str, Tensor], path: Path) -> None:
    save_file({name: tensor.contiguous() for name, tensor in state.items()}, path)


def load(config: ModelConfig, path: Path) -> Segmenter:
    model = build(config)
    model.load_state_dict(load_file(path))
    return model.eval()
