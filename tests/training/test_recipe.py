import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis.extra.numpy import arrays

from lesionseg.data.store import Store
from lesionseg.system.devices import Hardware
from lesionseg.training.batches import Batches
from lesionseg.training.config import TrainConfig
from lesionseg.training.losses import segmentation_loss
from lesionseg.training.schedules import Schedule
from tests.support import prepared, write_pairs


def rates(steps_per_epoch, losses, **settings):
    schedule, seen = Schedule(TrainConfig(**settings), steps_per_epoch), []
    for loss in losses:
        seen.append(schedule.rate())
        schedule.advance(torch.tensor(loss))
    return seen


def test_the_papers_rate_halves_every_20_epochs():
    seen = rates(2, [0] * 300, recipe="paper")
    assert [seen[step] for step in (0, 39, 40, 299)] == [2e-4, 2e-4, 1e-4, 2e-4 / 128]


def test_one_cycle_rises_to_the_rate_and_ends_near_zero():
    seen = rates(100, [0] * 1000, recipe="quick", epochs=10, learning_rate=1)
    assert max(seen) == pytest.approx(1, abs=1e-3)
    assert 0 < seen[0] < 0.01 and 0 < seen[-1] < 0.001


def test_lraa_decays_in_its_second_half_when_the_loss_fails_to_fall():
    losses = [1, 2, 3, 4, 5, 4, 5, 4, 6, 7]
    seen = rates(
        5, losses, schedule="lraa", epochs=2, learning_rate=1, lraa_decay=0.5, lraa_floor=0.3
    )
    assert seen == [1, 1, 1, 1, 1, 1, 1, 0.5, 0.5, 0.3]


@pytest.mark.parametrize(("bce", "dice"), [(1, 0), (0, 1), (1, 1), (1, 0.5)])
def test_the_losses_of_table_9_hold_in_half_precision(bce, dice):
    masks = torch.zeros(2, 512, 512)
    masks[:, :256] = 1
    loss = segmentation_loss(torch.zeros(2, 512, 512, dtype=torch.float16), masks, bce, dice)
    assert loss.item() == pytest.approx(bce * math.log(2) + dice * 0.5, abs=1e-4)


@given(arrays(bool, (2, 3, 4)), arrays(bool, (2, 3, 4)))
def test_the_lovasz_hinge_of_hard_outlines_follows_their_jaccard(masks, found):
    union = (masks | found).sum((1, 2))
    lost = (masks ^ found).sum((1, 2)) / np.maximum(union, 1)
    loss = segmentation_loss(torch.tensor(2.0 * found - 1), torch.tensor(masks), 0, 0, 1)
    assert loss.item() == pytest.approx(2 * lost.mean(), abs=1e-6)  # a wrong pixel errs by 2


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
