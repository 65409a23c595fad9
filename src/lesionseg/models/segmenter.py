"""A network together with the normalisation of its input."""

import inspect
import runpy
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from lesionseg.errors import UserError
from lesionseg.models.averaging import Ensemble, Flipped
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


def save_weights(members: Sequence[dict[str, Tensor]], path: Path) -> None:
    """The names of an ensemble's further members start with `1/`, `2/` and so on."""
    tensors = {
        f"{number}/{name}" if number else name: tensor.contiguous()
        for number, state in enumerate(members)
        for name, tensor in state.items()
    }
    path.write_bytes(save(tensors))  # so that a full disk is an OSError


def load_members(config: ModelConfig, path: Path) -> list[Segmenter]:
    states: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in load_file(path).items():
        prefix, _, name = key.rpartition("/")
        states[int(prefix or 0)][name] = tensor
    members = [build(config) for _ in states]
    for number, member in enumerate(members):
        member.load_state_dict(states[number])
    return members


def load(config: ModelConfig, path: Path, flips: bool = False) -> Segmenter:
    """The model that predicts: the mean of its members, and with `flips` of four views."""
    model, *others = load_members(config, path)
    if others:
        model.network = Ensemble(member.network for member in (model, *others))
    if flips:
        model.network = Flipped(model.network)
    return model.eval()
