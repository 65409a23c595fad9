"""Res-CDD-Net (Song, Luo and Shi, Electronics 11(17), 2672, 2022)."""

from pathlib import Path

from torch import Tensor, nn

from lesionseg.models.blocks.conv import conv_bn_relu, upsample_bn_relu
from lesionseg.models.blocks.csab import CSAB
from lesionseg.models.blocks.dbb import DiverseBranchBlock
from lesionseg.models.blocks.mscb import MSCB
from lesionseg.models.encoders import create_encoder


class ResCDDNet(nn.Module):
    def __init__(
        self,
        *,
        encoder_weights: str | Path | None,
        csab: bool,
        mscb: bool,
        dbb: bool,
        key_reduction: int,
        branch_width: int,
    ) -> None:
        super().__init__()
        self.encoder = create_encoder("resnext50_32x4d", encoder_weights, features_only=True)
        self.attention = CSAB(2048, key_reduction) if csab else nn.Identity()
        self.bridge = MSCB(2048, 1024, branch_width) if mscb else conv_bn_relu(2048, 1024, 1)
        self.first_upsample = upsample_bn_relu(1024, 1024)
        block = DiverseBranchBlock if dbb else conv_bn_relu
        self.decoder = nn.ModuleList(
            nn.Sequential(block(inputs, outputs), upsample_bn_relu(outputs, outputs))
            for inputs, outputs in ((1024, 512), (512, 256), (256, 64))
        )
        self.head = nn.Sequential(upsample_bn_relu(64, 16), nn.Conv2d(16, 1, 3, padding=1))

    def forward(self, images: Tensor) -> Tensor:
        stem, *skips, deepest = self.encoder(images)
        x = self.first_upsample(self.bridge(self.attention(deepest)))
        for stage, skip in zip(self.decoder, reversed(skips), strict=True):
            x = stage(x + skip)
        return self.head(x + stem)
