"""UTNet (Gao, Zhou and Metaxas, MICCAI 2021)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.models.blocks.conv import doubled, resized

_GRID = 8  # keys and values are resized to this many a side


def _preactivated(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(nn.BatchNorm2d(inputs), nn.ReLU(inplace=True), conv)


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(depthwise, nn.Conv2d(inputs, outputs, 1, bias=False))


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.path = nn.Sequential(
            *_preactivated(inputs, outputs, 3), *_preactivated(outputs, outputs, 3)
        )
        self.shortcut = nn.Identity() if inputs == outputs else _preactivated(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.path(x) + self.shortcut(x)


class Attention(nn.Module):
    """Attends to a coarse grid with a relative position bias, projects, and adds a 1x1 residual."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.bias = nn.Parameter(0.02 * torch.randn(heads, (2 * _GRID - 1) ** 2))
        self.project = _separable(width, width)
        self.mix = _preactivated(width, width, 1)

    def forward(self, query: Tensor, key_value: Tensor, residual: Tensor) -> Tensor:
        size = query.shape[2:]
        parts = (query, *resized(key_value, (_GRID, _GRID)).chunk(2, 1))
        query, key, value = (part.flatten(2).unflatten(1, (self.heads, -1)).mT for part in parts)

        cells = torch.arange(_GRID, device=query.device)
        rows, columns = (
            (torch.arange(side, device=query.device) * _GRID // side)[:, None] - cells + _GRID - 1
            for side in size
        )
        offsets = rows[:, None, :, None] * (2 * _GRID - 1) + columns[None, :, None, :]
        bias = self.bias[:, offsets.reshape(-1, _GRID**2)]

        weights = ((query @ key.mT + bias) * query.shape[-1] ** -0.5).softmax(-1)
        x = residual + self.project((weights @ value).mT.flatten(1, 2).unflatten(2, size))
        return x + self.mix(x)


class SelfAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.query_key_value = nn.Sequential(nn.BatchNorm2d(width), _separable(width, 3 * width))
        self.attention = Attention(width, heads)

    def forward(self, x: Tensor) -> Tensor:
        width = x.shape[1]
        return self.attention(*self.query_key_value(x).split([width, 2 * width], 1), x)


class AttentionUp(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(2 * width, width, 1)
        self.query = nn.Sequential(nn.BatchNorm2d(width), _separable(width, width))
        self.key_value = nn.Sequential(nn.BatchNorm2d(2 * width), _separable(2 * width, 2 * width))
        self.attention = Attention(width, heads)
        self.merge = Residual(2 * width, width)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        x = self.attention(self.query(skip), self.key_value(x), doubled(self.narrow(x)))
        return self.merge(torch.cat([x, skip], 1))


class PlainUp(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(2 * width, width, 1)
        self.merge = nn.Sequential(Residual(2 * width, width), Residual(width, width))

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        return self.merge(torch.cat([self.narrow(doubled(x)), skip], 1))


class UTNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(Residual(inputs, width), Residual(width, width))
            for inputs, width in ((3, 32), (32, 64))
        )
        for width, blocks, heads in ((128, 1, 2), (256, 2, 4), (512, 4, 8)):
            attention = (SelfAttention(width, heads) for _ in range(blocks))
            self.down.append(nn.Sequential(Residual(width // 2, width), *attention))
        self.up = nn.ModuleList(
            [AttentionUp(256, 4), AttentionUp(128, 2), PlainUp(64), PlainUp(32)]
        )
        self.head = nn.Conv2d(32, 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        skips = [self.down[0](images)]
        for level in list(self.down)[1:]:
            skips.append(level(F.max_pool2d(skips[-1], 2)))
        x = skips.pop()
        for level in self.up:
            x = level(x, skips.pop())
        return self.head(x)
