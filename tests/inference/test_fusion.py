import pytest
import torch
from torch import nn

from lesionseg.inference.fusion import fused
from lesionseg.models.blocks.dbb import DiverseBranchBlock
from lesionseg.models.blocks.mscb import MSCB, AsymmetricSum
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import build


def with_random_statistics(model):
    """Fresh BNs respond to zero with zero, which hides mistakes along the border."""
    torch.manual_seed(0)
    with torch.no_grad():
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.running_mean.normal_()
                module.running_var.uniform_(0.5, 2)
                module.weight.uniform_(-1, 1)
                module.bias.normal_()
    return model.double().eval()


def count(model, kind):
    return sum(isinstance(module, kind) for module in model.modules())


@pytest.mark.parametrize("size", [(1, 1), (2, 5), (9, 8)])
@pytest.mark.parametrize(
    ("block", "convolutions"),
    [
        (DiverseBranchBlock(8, 5), 1),
        (DiverseBranchBlock(8, 12), 1),
        (AsymmetricSum(8), 1),
        (MSCB(8, 6, 4), 6),
    ],
)
def test_a_fused_block_equals_the_original_everywhere(block, convolutions, size):
    model = with_random_statistics(nn.Sequential(block))
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) / 10  # moves DBB's 1x1 off the identity
    plain, images = fused(model), torch.randn(2, 8, *size, dtype=torch.float64)
    assert (plain(images) - model(images)).abs().max() < 1e-9
    assert (count(plain, nn.Conv2d), count(plain, nn.BatchNorm2d)) == (convolutions, 0)


def test_the_whole_network_fuses_and_the_original_is_left_alone():
    model = with_random_statistics(build(ModelConfig()))
    norms = count(model, nn.BatchNorm2d)
    plain, pixels = fused(model), torch.randint(256, (1, 64, 96, 3), dtype=torch.uint8)
    assert (plain(pixels) - model(pixels)).abs().max() < 1e-9
    assert count(plain, nn.BatchNorm2d | DiverseBranchBlock | AsymmetricSum) == 0
    assert count(model, nn.BatchNorm2d) == norms
