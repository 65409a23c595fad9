"""Networks that average several predictions. They export as one graph, like any other."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_FLIPS = ([2], [3], [2, 3])


class Ensemble(nn.Module):
    def __init__(self, members: Iterable[nn.Module]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, images: Tensor) -> Tensor:
        return torch.stack([member(images) for member in self.members]).mean(0)


class Flipped(nn.Module):
    """The mean over an image and its three mirror images."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> Tensor:
        # One batch, so that the graph holds the network once.
        views = torch.cat([images, *(images.flip(axes) for axes in _FLIPS)])
        upright, *mirrored = self.network(views).unflatten(0, (4, -1)).unbind()
        restored = [logits.flip(axes) for logits, axes in zip(mirrored, _FLIPS, strict=True)]
        return torch.stack([upright, *restored]).mean(0)
