"""DeepLab v3+ (Chen et al., ECCV 2018), on aligned Xception at an output stride of 16."""

from pathlib import Path

import torch
from torch import Tensor, nn

from lesionseg.models.blocks.conv import conv_bn_relu, double_conv, resized
from lesionseg.models.encoders import create_encoder


class ASPP(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        atrous = (conv_bn_relu(inputs, width, dilation=rate) for rate in (6, 12, 18))
        self.branches = nn.ModuleList([conv_bn_relu(inputs, width, 1), *atrous])
        # No BN after pooling: a batch of one image would leave it a single value per channel.
        self.pooled = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(inputs, width, 1), nn.ReLU())
        self.reduce = conv_bn_relu(5 * width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        pooled = resized(self.pooled(x), x.shape[2:])
        return self.reduce(torch.cat([*(branch(x) for branch in self.branches), pooled], 1))


class DeepLab(nn.Module):
    def __init__(self, *, encoder_weights: str | Path | None) -> None:
        super().__init__()
        self.encoder = create_encoder(
            "xception65", encoder_weights, num_classes=0, output_stride=16
        )
        self.aspp = ASPP(2048, 256)
        self.detail = conv_bn_relu(128, 48, 1)
        self.head = nn.Sequential(double_conv(256 + 48, 256), nn.Conv2d(256, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        first, *rest = self.encoder.blocks
        x = quarter = first(self.encoder.stem(images))
        for block in rest:
            x = block(x)
        x = torch.cat([resized(self.aspp(x), quarter.shape[2:]), self.detail(quarter)], 1)
        return resized(self.head(x), images.shape[2:])
