from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from torch.nn import functional as F

from lesionseg.inference.fusion import fused
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig

CONFIG = ModelConfig(name="msfa-net", options={"width": 2})
FIXTURES = Path(__file__).parent / "fixtures"  # written by release 0.1.0, from random weights


def answering(network, skip, compressed):
    """Make the skip connection and the encoder give these logits."""
    network.ascs.register_forward_hook(lambda _, __, out: skip.expand_as(out))
    network.compress.register_forward_hook(lambda *_: compressed)
    return [logits for _, logits in network.with_auxiliary(torch.zeros(2, 3, 8, 8))]


def test_right_answers_satisfy_all_three_auxiliary_losses_at_once():
    mask = torch.zeros(2, 1, 8, 8)
    mask[..., 2:5, 2:5] = 1
    sure = 20 * mask - 10
    _, *maps = answering(segmenter.build(CONFIG).network, sure, sure)
    assert len(maps) == 3
    assert all(F.binary_cross_entropy_with_logits(logits, mask) < 1e-3 for logits in maps)


def test_the_low_level_map_is_a_product_of_three_activated_maps_and_calibrates_the_encoder():
    torch.manual_seed(0)
    skip, compressed = torch.randn(2, 3, 8, 8), torch.randn(2, 1, 8, 8)
    network, seen = segmenter.build(CONFIG).network.eval(), []
    network.head.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    _, *maps = answering(network, skip, compressed)
    low_level = skip.sigmoid().prod(1, keepdim=True)
    expected = torch.cat([low_level, compressed.sigmoid(), low_level * compressed.sigmoid()], 1)
    torch.testing.assert_close(torch.cat(maps, 1).sigmoid(), expected)
    torch.testing.assert_close(seen[0], expected)


@pytest.mark.parametrize("logit", [-60.0, 60.0])
def test_saturated_maps_have_finite_losses_and_gradients(logit):
    sure = torch.full((2, 1, 8, 8), logit, requires_grad=True)
    _, *maps = answering(segmenter.build(CONFIG).network, sure, sure)
    sum(F.binary_cross_entropy_with_logits(x, (sure < 0).float()) for x in maps).backward()
    assert sure.grad.isfinite().all()
    assert (sure.grad.sign() == sure.sign()).all()


def test_the_first_releases_weights_give_its_logits_and_go_on_training(tmp_path):
    answers = load_file(FIXTURES / "msfa-net-0.1.0-answers.safetensors")
    model = segmenter.load(CONFIG, FIXTURES / "msfa-net-0.1.0.safetensors")
    for form in (model, fused(model)):
        torch.testing.assert_close(form(answers["pixels"]), answers["logits"], atol=1e-4, rtol=0)

    sum(
        logits.square().mean() for _, logits in model.train().supervised(answers["pixels"])
    ).backward()
    assert all(parameter.grad is not None for parameter in model.parameters())
    torch.optim.SGD(model.parameters(), 0.1).step()
    segmenter.save_weights([model.state_dict()], tmp_path / "child")
    child = segmenter.load(CONFIG, tmp_path / "child")
    torch.testing.assert_close(child(answers["pixels"]), model.eval()(answers["pixels"]))
