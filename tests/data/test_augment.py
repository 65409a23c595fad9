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


def test_other_dermoscopes_tint_the_skin_and_hide_what_is_under_their_rim():
    skin, lesion = np.full((64, 96, 3), 150, np.uint8), np.ones((64, 96), np.uint8)
    pairs = [Augmenter("clinics")(skin, lesion, (seed,)) for seed in range(40)]
    assert np.array_equal(pairs[0][0], Augmenter("clinics")(skin, lesion, (0,))[0])
    assert sum(np.ptp(image[32, 48]) > 10 for image, _ in pairs) > 10
    black = [(image.max(2) == 0, mask) for image, mask in pairs]
    assert 2 < sum(rim.any() for rim, _ in black) < 20
    assert not any(mask[rim].any() for rim, mask in black)


def test_the_two_flips_fire_independently():
    augment, corners = Augmenter("paper"), set()
    for seed in range(60):
        rows, columns = augment(IMAGE, MASK, (seed,))[1].nonzero()
        corners.add((rows.mean() > 32, columns.mean() > 48))
    assert len(corners) == 4
