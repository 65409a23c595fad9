"""BiO-Net (Xiang et al., MICCAI 2020): a U-Net whose decoder feeds its encoder's next pass."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_WIDTHS = (32, 64, 128, 256)


class Units(nn.Module):
    """A chain of convolution, ReLU and BN. Iterations share the convolutions, but not the BNs."""

    def __init__(self, iterations: int, *convs: nn.Conv2d | nn.ConvTranspose2d) -> None:
        super().__init__()
        self.convs = nn.ModuleList(convs)
        self.norms = nn.ModuleList(
            nn.BatchNorm2d(conv.out_channels) for _ in range(iterations) for conv in convs
        )

    def forward(self, x: Tensor, iteration: int = 0) -> Tensor:
        for place, conv in enumerate(self.convs, start=iteration * len(self.convs)):
            x = self.norms[place](F.relu(conv(x)))
        return x


def _conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def _up(width: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(width, width, 3, 2, padding=1, output_padding=1)


class BiONet(nn.Module):
    def __init__(self, *, iterations: int) -> None:
        super().__init__()
        self.iterations = n = iterations
        self.stem = Units(1, _conv(3, 32), _conv(32, 32), _conv(32, 32))
        self.encode = nn.ModuleList(Units(n, _conv(2 * w, w), _conv(w, w)) for w in _WIDTHS)
        self.widen = nn.ModuleList(Units(n, _conv(w, 2 * w)) for w in _WIDTHS)
        self.middle = Units(n, _conv(512, 512), _conv(512, 512))
        self.up = nn.ModuleList(Units(n, _up(2 * w)) for w in _WIDTHS)
        self.decode = nn.ModuleList(Units(n, _conv(3 * w, w), _conv(w, w)) for w in _WIDTHS)
        self.head = nn.Sequential(
            Units(1, _up(32), _conv(32, 32), _conv(32, 32)), nn.Conv2d(32, 1, 1)
        )

    def forward(self, images: Tensor) -> Tensor:
        stem = F.max_pool2d(self.stem(images), 2)
        fed_back: dict[int, Tensor] = {}
        for iteration in range(self.iterations):
            x, skips = stem, []
            for level in range(len(_WIDTHS)):
                skips.append(
                    self.encode[level](torch.cat([fed_back.get(level, x), x], 1), iteration)
                )
                x = F.max_pool2d(self.widen[level](skips[-1], iteration), 2)
            x = self.middle(x, iteration)
            for level in reversed(range(len(_WIDTHS))):
                x = torch.cat([skips[level], self.up[level](x, iteration)], 1)
                x = fed_back[level] = self.decode[level](x, iteration)
        return self.head(x)
