"""Swin-Unet (Cao et al., ECCV Workshops 2022). Its features are N x H x W x C throughout."""

import copy
from pathlib import Path

import torch
from timm.layers import DropPath
from torch import Tensor, nn

from lesionseg.models.encoders import create_encoder


class PatchExpansion(nn.Module):
    """Each token becomes `scale` x `scale` tokens of `outputs` channels."""

    def __init__(self, inputs: int, outputs: int, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.linear = nn.Linear(inputs, scale * scale * outputs, bias=False)
        self.norm = nn.LayerNorm(outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = self.linear(x).unflatten(3, (self.scale, self.scale, -1)).transpose(2, 3)
        return self.norm(x.flatten(3, 4).flatten(1, 2))


class SwinUnet(nn.Module):
    def __init__(self, *, encoder_weights: str | Path | None) -> None:
        super().__init__()
        self.encoder = create_encoder(
            "swin_tiny_patch4_window7_224",
            encoder_weights,
            num_classes=0,
            strict_img_size=False,
        )
        # Swin-T's third stage has six blocks. Cutting it after loading keeps the loading strict.
        self.encoder.layers[2].blocks = self.encoder.layers[2].blocks[:2]
        blocks = [block for stage in self.encoder.layers for block in stage.blocks]
        for depth, block in enumerate(blocks):
            block.drop_path1 = block.drop_path2 = DropPath(0.2 * depth / (len(blocks) - 1))
        widths = (384, 192, 96)
        self.expand = nn.ModuleList(PatchExpansion(2 * width, width, 2) for width in widths)
        self.merge = nn.ModuleList(nn.Linear(2 * width, width) for width in widths)
        self.decoder = nn.ModuleList(
            copy.deepcopy(self.encoder.layers[at].blocks) for at in (2, 1, 0)
        )
        self.head = nn.Sequential(
            nn.LayerNorm(96), PatchExpansion(96, 96, 4), nn.Linear(96, 1, bias=False)
        )

    def forward(self, images: Tensor) -> Tensor:
        x, skips = self.encoder.patch_embed(images), []
        for stage in self.encoder.layers:
            skips.append(stage.downsample(x))
            x = stage.blocks(skips[-1])
        x = self.encoder.norm(x)
        for expand, merge, blocks, skip in zip(
            self.expand, self.merge, self.decoder, skips[2::-1], strict=True
        ):
            x = blocks(merge(torch.cat([expand(x), skip], -1)))
        return self.head(x).permute(0, 3, 1, 2)
