"""Res-CDD-Net's channel and spatial attention block (section 3.3)."""

import torch
from torch import Tensor, nn


class ChannelAttention(nn.Module):
    """Equation 3: a gate from each channel's mean and maximum."""

    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        self.mlp = nn.Sequential(
            nn.Linear(channels, channels // reduction),
            nn.ReLU(inplace=True),
            nn.Linear(channels // reduction, channels),
        )

    def forward(self, x: Tensor) -> Tensor:
        gate = torch.sigmoid(self.mlp(x.mean((2, 3))) + self.mlp(x.amax((2, 3))))
        return x * gate[:, :, None, None]


class SpatialAttention(nn.Module):
    """Equation 4, in the form of CS-Net (Mou et al. 2019), with the residual added once."""

    def __init__(self, channels: int, reduction: int) -> None:
        super().__init__()
        self.query = nn.Conv2d(channels, channels // reduction, (3, 1), padding=(1, 0))
        self.key = nn.Conv2d(channels, channels // reduction, (1, 3), padding=(0, 1))
        self.value = nn.Conv2d(channels, channels, 1)
        # Zero at first, so that the pretrained features pass through untouched.
        self.strength = nn.Parameter(torch.zeros(1))

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = (conv(x).flatten(2).mT for conv in (self.query, self.key, self.value))
        # These products are unscaled and can overflow float16.
        with torch.autocast("cuda" if x.is_cuda else "cpu", enabled=False):
            wide = self.strength.dtype
            weights = self.strength * torch.softmax(query.to(wide) @ key.to(wide).mT, dim=-1)
        return x + (weights.to(value.dtype) @ value).mT.unflatten(2, x.shape[2:])


class CSAB(nn.Sequential):
    def __init__(self, channels: int, key_reduction: int) -> None:
        super().__init__(ChannelAttention(channels), SpatialAttention(channels, key_reduction))
