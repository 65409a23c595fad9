import numpy as np
import pytest
import torch
from torch import nn

from lesionseg.data.store import Store
from lesionseg.inference.logits import predict_logits
from lesionseg.models.segmenter import Segmenter
from lesionseg.system.devices import Hardware


class WithLinearLayers(nn.Module):
    """On inputs of two and four dimensions, one of them not contiguous."""

    def __init__(self, bias):
        super().__init__()
        self.each, self.whole = nn.Linear(3, 5, bias), nn.Linear(5, 1, bias)

    def forward(self, images):
        features = self.each(images.permute(0, 3, 2, 1)).relu()
        logits = self.whole(features) + self.whole(features.mean((1, 2)))[:, None, None]
        return logits.permute(0, 3, 2, 1)


@pytest.mark.parametrize("bias", [True, False])
def test_the_quicker_linear_layers_give_torchs_own_logits(finished, bias):
    torch.manual_seed(0)
    model, store = Segmenter(WithLinearLayers(bias)), Store(finished / "data/prepared/train")
    found = list(predict_logits(model, store, Hardware.choose("cpu", "fp32")))
    pixels = np.stack([store.pixels(at) for at in range(len(store))])
    np.testing.assert_allclose(found, model(torch.from_numpy(pixels)).detach(), atol=1e-5)
