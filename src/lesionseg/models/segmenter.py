"""A network together with the normalisation of its input."""

import inspect
import runpy
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from lesionseg.errors import UserError
from lesionseg.models.averaging import Ensemble, Flipped
from lesionseg.models.config import ModelConfig

State = dict[str, Tensor]


class Segmenter(nn.Module):
    """Takes N x H x W x 3 bytes and gives N x H x W logits.

    Normalising here puts it into the weights and the ONNX graph, so no caller can do it otherwise.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: nn.Module, is_built_in: bool = False) -> None:
        super().__init__()
        self.network, self.is_built_in = network, is_built_in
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
    builder = getattr(import_module(row.module), row.builder)
    return Segmenter(builder(**weights, **config.options), is_built_in=True)


def _from_file(config: ModelConfig, pretrained: bool) -> nn.Module:
    builder = runpy.run_path(config.name).get(config.network.builder)
    if not callable(builder):
        raise UserError(f"{config.name} must define a function build(pretrained, ...).")
    try:
        inspect.signature(builder).bind(pretrained=pretrained, **config.options)
    except TypeError as error:
        raise UserError(
            f"{config.name} must define build(pretrained, ...), taking each of model.options: "
            f"{error}."
        ) from None
    return builder(pretrained=pretrained, **config.options)


def require_logits(model: Segmenter, size: tuple[int, int]) -> None:
    """Try a user's network once. It is left in evaluation mode."""
    found = model.network.eval()(torch.zeros(2, 3, *size))
    shape = tuple(found.shape) if isinstance(found, Tensor) else type(found).__name__
    if shape != (2, 1, *size):
        raise UserError(f"Images of {(2, 3, *size)} gave {shape}, and must give {(2, 1, *size)}.")
    if found.grad_fn and found.grad_fn.name().startswith("Sigmoid"):
        raise UserError("The network ends in a sigmoid, and must give logits. Remove the sigmoid.")


def save_weights(
    members: Sequence[State], path: Path, folds: Sequence[Sequence[State]] = ()
) -> None:
    """An ensemble's further members start with `1/`, `2/` and so on, and folds with `fold0:`."""
    models = {"": members} | {f"fold{number}:": fold for number, fold in enumerate(folds)}
    tensors = {
        model + (f"{number}/{name}" if number else name): tensor.contiguous()
        for model, states in models.items()
        for number, state in enumerate(states)
        for name, tensor in state.items()
    }
    path.write_bytes(save(tensors))  # so that a full disk is an OSError


def read_weights(path: Path, fold: int | None = None) -> list[State]:
    """Each member's, of the model that ships or of the one that held out this fold."""
    states: dict[int, State] = defaultdict(dict)
    with safe_open(path, "pt") as file:
        for key in file.keys():  # noqa: SIM118  (it is no dict)
            model, _, rest = key.rpartition(":")
            if model == ("" if fold is None else f"fold{fold}"):
                member, _, name = rest.rpartition("/")
                states[int(member or 0)][name] = file.get_tensor(key)
    return [states[number] for number in sorted(states)]


def halved(state: State) -> State:
    """Kernels and matrices in half precision. The rest is small, and may need its range."""
    return {name: t.half() if t.ndim > 1 else t for name, t in state.items()}


def load_members(config: ModelConfig, path: Path, fold: int | None = None) -> list[Segmenter]:
    members = []
    for state in read_weights(path, fold):
        members.append(build(config))
        members[-1].load_state_dict(state)
    return members


def load(
    config: ModelConfig, path: Path, flips: bool = False, fold: int | None = None
) -> Segmenter:
    """The model that predicts: the mean of its members, and with `flips` of four views."""
    model, *others = load_members(config, path, fold)
    if others:
        model.network = Ensemble(member.network for member in (model, *others))
    if flips:
        model.network = Flipped(model.network)
    return model.eval()
