import numpy as np
import pytest

from lesionseg.data.augment import Augmenter

MASK = np.zeros((64, 96), np.uint8)
MASK[10:28, 20:44] = 1
IMAGE = np.repeat(MASK[..., None] * 200, 3, axis=2)


@pytest.mark.parametrize("preset", ["paper", "strong"])
def test_the_seed_alone_decides_and_the_mask_follows_the_image(preset):
    used = Augmenter(preset)
    for seed in range(20):
        image, mask = used(IMAGE, MASK, (0, seed))
        assert np.array_equal(image, Augmenter(preset)(IMAGE, MASK, (0, seed))[0])
        assert set(np.unique(mask)) <= {0, 1}
        assert ((image[..., 0] > 90) != mask).mean() < 0.01


def test_the_two_flips_fire_independently():
    augment, corners = Augmenter("paper"), set()
    for seed in range(60):
        rows, columns = augment(IMAGE, MASK, (seed,))[1].nonzero()
        corners.add((rows.mean() > 32, columns.mean() > 48))
    assert len(corners) == 4
