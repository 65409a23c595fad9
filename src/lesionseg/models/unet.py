"""U-Net (Ronneberger, Fischer and Brox, MICCAI 2015), with BN and padding."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.models.blocks.conv import conv_bn_relu, double_conv

_WIDTHS = (64, 128, 256, 512, 1024)


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            double_conv(*widths, bias=True) for widths in pairwise((3, *_WIDTHS))
        )
        narrowing = list(pairwise(reversed(_WIDTHS)))
        self.up = nn.ModuleList(conv_bn_relu(*widths, bias=True) for widths in narrowing)
        self.merge = nn.ModuleList(double_conv(*widths, bias=True) for widths in narrowing)
        self.head = nn.Conv2d(_WIDTHS[0], 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for level in self.down:
            skips.append(level(F.max_pool2d(skips[-1], 2) if skips else images))
        x = skips.pop()
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([skips.pop(), up(F.interpolate(x, scale_factor=2))], 1))
        return self.head(x)
