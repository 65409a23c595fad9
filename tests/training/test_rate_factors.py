import pytest
import timm
import torch
from safetensors.torch import save_file

from lesionseg.config import Params
from lesionseg.errors import UserError
from lesionseg.models.segmenter import build
from lesionseg.system.devices import Hardware
from lesionseg.training.trainer import Trainer


def ours(**train):
    settings = {"recipe": "quick", "schedule": "halving", "weight_decay": 0} | train
    return Params.model_validate({"model": {"name": "convnext-fpn"}, "train": settings})


def test_each_stage_of_a_pretrained_encoder_moves_by_its_own_rate(tmp_path):
    torch.manual_seed(0)  # or stochastic depth would now and then skip a block for both images
    state = timm.create_model("convnext_tiny", ls_init_value=0.1).state_dict()
    save_file(state, tmp_path / "weights.safetensors")
    params = ours()
    model = build(params.model, tmp_path / "weights.safetensors")
    pixels = torch.randint(256, (2, 64, 64, 3), dtype=torch.uint8)
    Trainer(model, params.train, Hardware.choose("cpu"), 1).step(pixels, pixels[..., 0] > 99)

    def factor(stage, layer):
        """Adam's first step moves a weight by the whole rate."""
        name = f"{stage}.blocks.0.{layer}.weight"
        moved = model.network.encoder.get_parameter(f"stages_{name}") - state[f"stages.{name}"]
        return moved.abs().max().item() / params.train.learning_rate

    expected = [dict(params.train.rate_factors)[f"encoder.stages_{n}.*"] for n in range(4)]
    assert [factor(n, "mlp.fc1") for n in range(4)] == pytest.approx(expected, rel=0.01)
    assert factor(3, "conv_dw") == 0 < expected[1]


@pytest.mark.parametrize(
    ("factors", "message"),
    [([["encodr.*", 0]], r"'encodr\.\*' fits no parameter"), ([["*", 0]], "freezes every")],
)
def test_patterns_that_fit_nothing_or_freeze_all_are_refused(factors, message):
    params = ours(rate_factors=factors)
    with pytest.raises(UserError, match=message):
        Trainer(build(params.model), params.train, Hardware.choose("cpu"), 1)
