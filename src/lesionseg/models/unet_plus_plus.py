"""U-Net++ (Zhou et al., DLMIA 2018), without deep supervision."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.models.blocks.conv import double_conv, doubled

_WIDTHS = (32, 64, 128, 256, 512)


class UNetPlusPlus(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.nodes = nn.ModuleDict()
        for depth, (above, width) in enumerate(zip((3, *_WIDTHS), _WIDTHS, strict=False)):
            for place in range(len(_WIDTHS) - depth):
                inputs = place * width + _WIDTHS[depth + 1] if place else above
                self.nodes[f"{depth}_{place}"] = double_conv(inputs, width, bias=True)
        self.head = nn.Conv2d(_WIDTHS[0], 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        rows: list[list[Tensor]] = []
        for deepest in range(len(_WIDTHS)):
            x = self.nodes[f"{deepest}_0"](F.max_pool2d(rows[-1][0], 2) if rows else images)
            rows.append([x])
            for depth in reversed(range(deepest)):
                x = self.nodes[f"{depth}_{deepest - depth}"](
                    torch.cat([*rows[depth], doubled(x)], 1)
                )
                rows[depth].append(x)
        return self.head(x)
