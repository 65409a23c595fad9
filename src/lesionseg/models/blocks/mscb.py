"""Res-CDD-Net's multi-scale capture block (section 3.4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.models.blocks.conv import conv_bn_relu, conv_from


def global_soft_pool(x: Tensor) -> Tensor:
    """Equation 6 over the whole map: each channel's values, weighted by their own softmax."""
    values = x.flatten(2)
    return (values * values.softmax(-1)).sum(-1)[:, :, None, None]


class AsymmetricSum(nn.Module):
    """The sum of a 3x3, a 1x3 and a 3x1 convolution, then BN and ReLU."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.square = nn.Conv2d(channels, channels, 3, padding=1, bias=False)
        self.row = nn.Conv2d(channels, channels, (1, 3), padding=(0, 1), bias=False)
        self.column = nn.Conv2d(channels, channels, (3, 1), padding=(1, 0), bias=False)
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.norm(self.square(x) + self.row(x) + self.column(x)))

    def fuse(self) -> nn.Module:
        row = F.pad(self.row.weight, (0, 0, 1, 1))
        column = F.pad(self.column.weight, (1, 1, 0, 0))
        conv = conv_from(self.square.weight + row + column, None)
        return nn.Sequential(conv, self.norm, nn.ReLU(inplace=True))


class MSCB(nn.Module):
    """A 1x1, the hierarchy of Equation 5 and soft pooling, concatenated and reduced by a 1x1."""

    def __init__(self, inputs: int, outputs: int, branch_width: int) -> None:
        super().__init__()
        self.point = conv_bn_relu(inputs, branch_width, 1)
        self.hierarchy = nn.ModuleList(AsymmetricSum(inputs // 4) for _ in range(3))
        # No BN after pooling: a batch of one image would leave it a single value per channel.
        self.pooled = nn.Sequential(nn.Conv2d(inputs, branch_width, 1), nn.ReLU(inplace=True))
        self.reduce = conv_bn_relu(inputs + 2 * branch_width, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        first, *rest = x.chunk(4, dim=1)
        scales = [first]
        for part, conv in zip(rest, self.hierarchy, strict=True):
            scales.append(conv(part + scales[-1]))
        point = self.point(x)
        # Adding to zeros, unlike expanding, keeps the memory layout of the other branches.
        pooled = torch.zeros_like(point) + self.pooled(global_soft_pool(x))
        return self.reduce(torch.cat([point, *scales, pooled], dim=1))
