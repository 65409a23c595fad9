"""Our own network: ConvNeXt (Liu et al., 2022) under a slim feature pyramid (Lin et al., 2017).

Outlines fail on where a lesion ends, and seldom on fine detail. So nearly all of the arithmetic is
in the pretrained encoder, and the decoder stops at a quarter of the input's size.
"""

from pathlib import Path

from torch import Tensor, nn

from lesionseg.models.blocks.conv import conv_bn_relu, doubled, resized
from lesionseg.models.encoders import create_encoder


class ConvNeXtFPN(nn.Module):
    architecture, width, drop_path = "convnext_tiny", 64, 0.1

    def __init__(self, *, encoder_weights: str | Path | None) -> None:
        super().__init__()
        self.encoder = create_encoder(
            self.architecture, encoder_weights, features_only=True, drop_path_rate=self.drop_path
        )
        channels = self.encoder.feature_info.channels()[::-1]
        self.laterals = nn.ModuleList(conv_bn_relu(inputs, self.width, 1) for inputs in channels)
        self.decoder = nn.ModuleList(conv_bn_relu(self.width, self.width) for _ in channels[1:])
        self.head = nn.Conv2d(self.width, 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        features = reversed(self.encoder(images))
        x, *skips = (narrow(found) for narrow, found in zip(self.laterals, features, strict=True))
        for stage, skip in zip(self.decoder, skips, strict=True):
            x = stage(doubled(x) + skip)
        return resized(self.head(x), images.shape[2:])


class AttoFPN(ConvNeXtFPN):
    """An eighth of the parameters, and nearly as accurate."""

    architecture, width, drop_path = "convnext_atto", 32, 0.1
