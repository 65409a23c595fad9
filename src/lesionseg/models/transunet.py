"""TransUNet (Chen et al., arXiv 2102.04306), on the R50 + ViT-B/16 hybrid."""

from pathlib import Path

import torch
from torch import Tensor, nn

from lesionseg.models.blocks.conv import conv_bn_relu, double_conv, doubled, resized
from lesionseg.models.encoders import create_encoder


class TransUNet(nn.Module):
    def __init__(self, *, encoder_weights: str | Path | None) -> None:
        super().__init__()
        self.encoder = create_encoder("vit_base_r50_s16_224", encoder_weights, num_classes=0)
        self.narrow = conv_bn_relu(768, 512)
        self.decoder = nn.ModuleList(
            double_conv(inputs + skip, outputs)
            for inputs, skip, outputs in ((512, 512, 256), (256, 256, 128), (128, 64, 64))
        )
        self.head = nn.Sequential(double_conv(64, 16), nn.Conv2d(16, 1, 3, padding=1))

    def forward(self, images: Tensor) -> Tensor:
        resnet = self.encoder.patch_embed.backbone
        skips = [resnet.stem.norm(resnet.stem.conv(images))]
        x = resnet.stem.pool(skips[0])
        for stage in resnet.stages:
            skips.append(x := stage(x))
        x = self.narrow(self._transform(self.encoder.patch_embed.proj(skips.pop())))
        for block in self.decoder:
            x = block(torch.cat([doubled(x), skips.pop()], 1))
        return self.head(doubled(x))

    def _transform(self, patches: Tensor) -> Tensor:
        """The transformer, without the class token, on a grid of any size."""
        vit, grid = self.encoder, patches.shape[2:]
        positions = vit.pos_embed[:, 1:].mT.unflatten(2, vit.patch_embed.grid_size)
        tokens = (patches + resized(positions, grid)).flatten(2).mT
        return vit.norm(vit.blocks(tokens)).mT.unflatten(2, grid)
