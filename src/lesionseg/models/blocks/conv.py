"""Convolution with batch normalisation, the unit that most networks here are made of."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F


def bn_relu_after(conv: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(conv, nn.BatchNorm2d(conv.out_channels), nn.ReLU(inplace=True))


def conv_bn_relu(
    inputs: int, outputs: int, kernel: int = 3, *, dilation: int = 1, bias: bool = False
) -> nn.Sequential:
    padding = dilation * (kernel // 2)
    return bn_relu_after(nn.Conv2d(inputs, outputs, kernel, 1, padding, dilation, bias=bias))


def double_conv(inputs: int, outputs: int, *, bias: bool = False) -> nn.Sequential:
    return nn.Sequential(
        conv_bn_relu(inputs, outputs, bias=bias), conv_bn_relu(outputs, outputs, bias=bias)
    )


def upsample_bn_relu(inputs: int, outputs: int) -> nn.Sequential:
    """Double the height and width with a transposed convolution."""
    return bn_relu_after(nn.ConvTranspose2d(inputs, outputs, 2, stride=2, bias=False))


def resized(x: Tensor, size: Sequence[int]) -> Tensor:
    return F.interpolate(x, tuple(size), mode="bilinear")


def doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def conv_from(kernel: Tensor, bias: Tensor | None) -> nn.Conv2d:
    """A size-preserving convolution that holds the given square kernel."""
    outputs, inputs, size, _ = kernel.shape
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False, device="meta")
    conv.weight = nn.Parameter(kernel.detach())
    if bias is not None:
        conv.bias = nn.Parameter(bias.detach())
    return conv
