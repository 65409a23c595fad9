"""The Diverse Branch Block (Ding et al., CVPR 2021), with a 3x3 kernel."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from lesionseg.models.blocks.conv import conv_from


def _as_affine(norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    """The per-channel scale and shift that `norm` applies at inference."""
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight / torch.sqrt(norm.running_var + norm.eps)
    return scale, norm.bias - norm.running_mean * scale


def _fold(kernel: Tensor, bias: Tensor | float, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    scale, shift = _as_affine(norm)
    return kernel * scale[:, None, None, None], bias * scale + shift


class _ConvNorm(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, padding: int = 0) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, padding=padding, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.conv(x))

    def folded(self) -> tuple[Tensor, Tensor]:
        return _fold(self.conv.weight, 0.0, self.norm)


class _PaddedPointwise(_ConvNorm):
    """1x1 and BN, then a one-pixel border of the BN's response to zero.

    That border is what the fused 3x3 sees in its zero padding. A border of zeros would make the
    two differ along the edges.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = super().forward(x)
        padded = F.pad(x, (1, 1, 1, 1))
        # The border is a constant. Autograd would copy the whole gradient for each of its sides.
        with torch.no_grad():
            border = _as_affine(self.norm)[1].to(x.dtype)[:, None, None]
            padded[..., :1, :] = padded[..., -1:, :] = padded[..., :1] = padded[..., -1:] = border
        return padded


class DiverseBranchBlock(nn.Module):
    """Four linear branches, summed before the ReLU: one 3x3 convolution once trained."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.square = _ConvNorm(inputs, outputs, 3, padding=1)
        self.point = _ConvNorm(inputs, outputs, 1)
        self.chain_point = _PaddedPointwise(inputs, inputs)
        self.chain_square = _ConvNorm(inputs, outputs, 3)
        self.pool_point = _PaddedPointwise(inputs, outputs)
        self.pool_norm = nn.BatchNorm2d(outputs)
        with torch.no_grad():
            self.chain_point.conv.weight.copy_(torch.eye(inputs)[:, :, None, None])

    def forward(self, x: Tensor) -> Tensor:
        chained = self.chain_square(self.chain_point(x))
        pooled = self.pool_norm(F.avg_pool2d(self.pool_point(x), 3, stride=1))
        return F.relu(self.square(x) + self.point(x) + chained + pooled)

    def fuse(self) -> nn.Module:
        point, point_bias = self.point.folded()

        first, first_bias = self.chain_point.folded()
        second, second_bias = self.chain_square.folded()
        chained = torch.einsum("omhw,mi->oihw", second, first[:, :, 0, 0])
        chained_bias = second.sum((2, 3)) @ first_bias + second_bias

        before_pool, before_pool_bias = self.pool_point.folded()
        averaged = before_pool.expand(-1, -1, 3, 3) / 9

        kernels, biases = zip(
            self.square.folded(),
            (F.pad(point, (1, 1, 1, 1)), point_bias),
            (chained, chained_bias),
            _fold(averaged, before_pool_bias, self.pool_norm),
            strict=True,
        )
        conv = conv_from(torch.stack(kernels).sum(0), torch.stack(biases).sum(0))
        return nn.Sequential(conv, nn.ReLU(inplace=True))
