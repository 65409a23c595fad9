"""Convolution with batch normalisation, the unit that most networks here are made of."""

from torch import Tensor, nn


def conv_bn_relu(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def upsample_bn_relu(inputs: int, outputs: int) -> nn.Sequential:
    """Double the height and width with a transposed convolution."""
    return nn.Sequential(
        nn.ConvTranspose2d(inputs, outputs, 2, stride=2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def conv_from(kernel: Tensor, bias: Tensor | None) -> nn.Conv2d:
    """A size-preserving convolution that holds the given square kernel."""
    outputs, inputs, size, _ = kernel.shape
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False, device="meta")
    conv.weight = nn.Parameter(kernel.detach())
    if bias is not None:
        conv.bias = nn.Parameter(bias.detach())
    return conv
