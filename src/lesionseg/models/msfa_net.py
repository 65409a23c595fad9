"""MSFA-Net (Li et al., Computational Intelligence and Neuroscience 2022, 8390997)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lesionseg.models.blocks.conv import bn_relu_after, conv_bn_relu


class SCSE(nn.Module):
    """Concurrent spatial and channel squeeze and excitation (Roy et al., MICCAI 2018)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.channel = nn.Sequential(
            nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, width)
        )
        self.spatial = nn.Conv2d(width, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        channel = self.channel(x.mean((2, 3)))[:, :, None, None]
        return x * channel.sigmoid() + x * self.spatial(x).sigmoid()


class MSF(nn.Module):
    """Multiscale fusion: a 1x1 and four dilated branches on the image itself."""

    def __init__(self, width: int, rates: Sequence[int]) -> None:
        super().__init__()
        # The first rate is that of the 1x1, on which it has no effect.
        self.branches = nn.ModuleList([nn.Sequential(conv_bn_relu(3, width, 1), SCSE(width))])
        self.branches.extend(
            nn.Sequential(
                conv_bn_relu(3, width, dilation=rate), conv_bn_relu(width, width), SCSE(width)
            )
            for rate in rates[1:]
        )
        self.attention = SCSE(len(rates) * width)

    def forward(self, images: Tensor) -> Tensor:
        return self.attention(torch.cat([branch(images) for branch in self.branches], 1))


class ASCS(nn.Module):
    """The asymmetric skip connection, which gives the low-level map."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.square = conv_bn_relu(3, width)
        self.row = bn_relu_after(nn.Conv2d(width, width, (1, 3), padding=(0, 1), bias=False))
        self.column = bn_relu_after(nn.Conv2d(width, width, (3, 1), padding=(1, 0), bias=False))
        self.to_map = nn.Sequential(nn.Dropout2d(dropout), nn.Conv2d(width, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        x = self.square(images)
        return self.to_map(self.row(x) * self.column(x))


class MSFANet(nn.Module):
    def __init__(
        self,
        *,
        rates: Sequence[int],
        width: int,
        dropout: float,
        auxiliary_weights: Sequence[float],
    ) -> None:
        super().__init__()
        self.auxiliary_weights = auxiliary_weights
        self.msf = MSF(width, rates)
        self.ascs = ASCS(width, dropout)
        self.compress = nn.Conv2d(len(rates) * width, 1, 1)
        self.head = nn.Sequential(nn.Conv2d(3, 1, 3, padding=1, bias=False), nn.BatchNorm2d(1))

    def with_auxiliary(self, images: Tensor) -> list[tuple[float, Tensor]]:
        """The output, then the low-level, compressed and calibrated maps, with their weights."""
        low_level, compressed = self.ascs(images), self.compress(self.msf(images))
        maps = [low_level, compressed, low_level * compressed]
        return [(1, self.head(torch.cat(maps, 1))), *zip(self.auxiliary_weights, maps, strict=True)]

    def forward(self, images: Tensor) -> Tensor:
        return self.with_auxiliary(images)[0][1]
