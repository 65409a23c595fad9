"""Our own network: ConvNeXt (Liu et al., 2022) under a slim feature pyramid (Lin et al., 2017).

Outlines fail on where a lesion ends, and seldom on fine detail. So nearly all of the arithmetic is
in the pretrained encoder, and the decoder stops at a quarter of the input's size.
"""

from pathlib import Path

from torch import Tensor, nn

from lesionseg.models.blocks.conv import conv_bn_relu, doubled, resized
from lesionseg.models.encoders import create_encoder

_WIDTH = 64


class ConvNeXtFPN(nn.Module):
    def __init__(self, *, encoder_weights: str | Path | None) -> None:
        super().__init__()
        self.encoder = create_encoder(
            "convnext_tiny", encoder_weights, features_only=True, drop_path_rate=0.1
        )
        channels = self.encoder.feature_info.channels()[::-1]
        self.laterals = nn.ModuleList(conv_bn_relu(inputs, _WIDTH, 1) for inputs in channels)
        self.decoder = nn.ModuleList(conv_bn_relu(_WIDTH, _WIDTH) for _ in channels[1:])
        self.head = nn.Conv2d(_WIDTH, 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        features = reversed(self.encoder(images))
        x, *skips = (narrow(found) for narrow, found in zip(self.laterals, features, strict=True))
        for stage, skip in zip(self.decoder, skips, strict=True):
            x = stage(doubled(x) + skip)
        return resized(self.head(x), images.shape[2:])
