"""CE-Net (Gu et al., IEEE Transactions on Medical Imaging 38(10), 2019)."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.models.blocks.conv import bn_relu_after, conv_bn_relu, resized
from lesionseg.models.encoders import create_encoder


class DenseAtrous(nn.Module):
    """Four branches of growing reach, which share four convolutions."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.near, self.middle, self.far = (
            nn.Conv2d(width, width, 3, padding=rate, dilation=rate) for rate in (1, 3, 5)
        )
        self.point = nn.Conv2d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        near = self.near(x)
        chained = self.middle(near)
        wider = (self.middle(x), chained, self.far(chained))
        return x + F.relu(near) + sum(F.relu(self.point(branch)) for branch in wider)


class MultiKernelPooling(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.point = nn.Conv2d(width, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        size = x.shape[2:]
        # Below the paper's 192 pixels a side, the larger windows shrink to the whole map.
        windows = ([min(window, side) for side in size] for window in (2, 3, 5, 6))
        return torch.cat([*(resized(self.point(F.max_pool2d(x, w)), size) for w in windows), x], 1)


def _decoder_block(inputs: int, outputs: int) -> nn.Sequential:
    inner = inputs // 4
    return nn.Sequential(
        conv_bn_relu(inputs, inner, 1, bias=True),
        bn_relu_after(nn.ConvTranspose2d(inner, inner, 3, 2, padding=1, output_padding=1)),
        conv_bn_relu(inner, outputs, 1, bias=True),
    )


class CENet(nn.Module):
    def __init__(self, *, encoder_weights: str | Path | None) -> None:
        super().__init__()
        self.encoder = create_encoder("resnet34", encoder_weights, features_only=True)
        self.context = nn.Sequential(DenseAtrous(512), MultiKernelPooling(512))
        self.decoder = nn.ModuleList(
            _decoder_block(*widths) for widths in ((516, 256), (256, 128), (128, 64))
        )
        self.head = nn.Sequential(
            _decoder_block(64, 64),
            nn.ConvTranspose2d(64, 32, 4, 2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 32, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 1, 3, padding=1),
        )

    def forward(self, images: Tensor) -> Tensor:
        _, *skips, deepest = self.encoder(images)
        x = self.context(deepest)
        for block in self.decoder:
            x = block(x) + skips.pop()
        return self.head(x)
