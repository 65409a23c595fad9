"""Rewriting a trained network as a plainer one that computes the same thing."""

import copy
from itertools import pairwise

import torch
from timm.layers import BatchNormAct2d, ConvNormAct
from timm.models._features import FeatureListNet
from timm.models.resnet import BasicBlock, Bottleneck, ResNet
from timm.models.xception_aligned import SeparableConv2d
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

_CONVOLUTIONS = (nn.Conv2d, nn.ConvTranspose2d)
# In these, a BN that is declared right after a convolution is also applied right after it.
_RUNS_IN_ORDER = (
    nn.Sequential,
    BasicBlock,
    Bottleneck,
    ResNet,
    FeatureListNet,
    ConvNormAct,
    SeparableConv2d,
)


def fused[Model: nn.Module](model: Model) -> Model:
    """A copy for inference, with its blocks fused and its BNs folded into convolutions."""
    model = copy.deepcopy(model).eval()
    with torch.no_grad():
        _fuse_children(model)
    return model.eval()


def _fuse_children(parent: nn.Module) -> None:
    for name, child in list(parent.named_children()):
        if callable(fuse := getattr(child, "fuse", None)):
            child = fuse().eval()
            setattr(parent, name, child)
        _fuse_children(child)

    if isinstance(parent, _RUNS_IN_ORDER):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, _CONVOLUTIONS) and isinstance(norm, nn.BatchNorm2d):
                transposed = isinstance(conv, nn.ConvTranspose2d)
                activation = norm.act if isinstance(norm, BatchNormAct2d) else nn.Identity()
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm, transposed))
                setattr(parent, norm_name, activation)
