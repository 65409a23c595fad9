import itertools

import pytest
import timm
import torch
from safetensors.torch import save_file

from lesionseg.errors import UserError
from lesionseg.models.blocks.csab import CSAB, SpatialAttention
from lesionseg.models.blocks.dbb import DiverseBranchBlock
from lesionseg.models.blocks.mscb import MSCB, global_soft_pool
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import build


def network(**options):
    with torch.device("meta"):
        return build(ModelConfig(options=options)).network


def size(module):
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize(("csab", "mscb", "dbb"), list(itertools.product([False, True], repeat=3)))
def test_each_row_of_table_8(csab, mscb, dbb):
    model = network(csab=csab, mscb=mscb, dbb=dbb)
    kinds = {type(module) for module in model.modules()}
    assert [kind in kinds for kind in (CSAB, MSCB, DiverseBranchBlock)] == [csab, mscb, dbb]
    assert model(torch.empty(2, 3, 192, 256, device="meta")).shape == (2, 1, 192, 256)


def test_sizes_that_the_paper_lets_us_check():
    full = network()
    assert size(full.encoder) == 22_979_904
    assert size(full.attention[0]) == pytest.approx(0.53e6, abs=0.005e6)
    # Table 10's figure for DBB fits without the 1x1 convolutions that start as the identity.
    identities = 1024**2 + 512**2 + 256**2
    assert size(full) - size(network(dbb=False)) - identities == pytest.approx(7.40e6, rel=0.01)


def test_soft_pooling_is_equation_6():
    values = torch.tensor([0.0, 1, 2, 3])
    expected = (values.exp() * values).sum() / values.exp().sum()
    assert global_soft_pool(values.view(1, 1, 2, 2)).item() == pytest.approx(expected.item())


def test_spatial_attention_is_equation_4():
    block, x = SpatialAttention(8, 2), torch.randn(1, 8, 3, 4)
    assert torch.equal(block(x), x)
    block.strength.data.fill_(0.5)
    query, key, value = (conv(x)[0] for conv in (block.query, block.key, block.value))
    weights = torch.einsum("c,chw->hw", query[:, 1, 2], key).exp()
    attended = (value * weights / weights.sum()).sum((1, 2))
    assert torch.allclose(block(x)[0, :, 1, 2], x[0, :, 1, 2] + 0.5 * attended, atol=1e-5)


def test_pretrained_weights_load_from_a_file(tmp_path):
    classifier = timm.create_model("resnext50_32x4d")
    save_file(classifier.state_dict(), tmp_path / "weights.safetensors")
    encoder = build(ModelConfig(), tmp_path / "weights.safetensors").network.encoder
    assert torch.equal(encoder.layer3[2].conv2.weight, classifier.layer3[2].conv2.weight)


def test_weights_that_cannot_be_had_are_never_a_random_start(tmp_path):
    save_file({"unrelated": torch.zeros(1)}, tmp_path / "other.safetensors")
    with pytest.raises(UserError, match="could not be loaded"):
        build(ModelConfig(), tmp_path / "other.safetensors")
    with pytest.raises(UserError, match="neither a file nor"):
        build(ModelConfig(), "resnext50_32x4d.misspelt")
