import math

import pytest
import torch

from lesionseg.data.store import Store
from lesionseg.training.batches import Batches
from lesionseg.training.config import TrainConfig
from lesionseg.training.hardware import Hardware
from lesionseg.training.losses import segmentation_loss
from lesionseg.training.schedules import learning_rate
from tests.support import prepared, write_pairs


def test_the_papers_rate_halves_every_20_epochs():
    config = TrainConfig(recipe="paper")
    assert [learning_rate(config, step, 250) for step in (0, 4999, 5000, 37_499)] == [
        2e-4,
        2e-4,
        1e-4,
        2e-4 / 128,
    ]


def test_one_cycle_rises_to_the_rate_and_ends_near_zero():
    config = TrainConfig(recipe="quick", epochs=10)
    rates = [learning_rate(config, step, 100) / config.learning_rate for step in range(1000)]
    assert max(rates) == pytest.approx(1, abs=1e-3)
    assert 0 < rates[0] < 0.01 and 0 < rates[-1] < 0.001


@pytest.mark.parametrize(("bce", "dice"), [(1, 0), (0, 1), (1, 1), (1, 0.5)])
def test_the_losses_of_table_9_hold_in_half_precision(bce, dice):
    masks = torch.zeros(2, 512, 512)
    masks[:, :256] = 1
    loss = segmentation_loss(torch.zeros(2, 512, 512, dtype=torch.float16), masks, bce, dice)
    assert loss.item() == pytest.approx(bce * math.log(2) + dice * 0.5, abs=1e-4)


def test_batches_do_not_depend_on_workers_or_on_where_the_run_began(tmp_path, monkeypatch):
    write_pairs(tmp_path / "photos", 13)
    prepared(tmp_path)
    batches = Batches(Store(tmp_path / "data/prepared/train"), TrainConfig(epochs=2, batch_size=4))
    whole = [pixels for pixels, _ in batches.stream(0, Hardware.choose("cpu"))]
    assert [len(pixels) for pixels in whole] == [4] * 4  # the ninth image makes no batch of one
    assert not torch.equal(whole[0], whole[2])

    monkeypatch.setattr(Hardware, "loader_workers", 2)
    resumed = [pixels for pixels, _ in batches.stream(1, Hardware.choose("cpu"))]
    assert torch.equal(torch.stack(resumed), torch.stack(whole[2:]))
