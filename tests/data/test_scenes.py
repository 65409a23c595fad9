import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lesionseg.data import scenes

SKIN, LESION = (230, 190, 170), (70, 30, 20)


def photograph(height, width, radius):
    down, across = np.ogrid[:height, :width]
    mask = np.hypot(down - 0.45 * height, across - 0.55 * width) < radius * min(height, width)
    return np.where(mask[..., None], LESION, SKIN).astype(np.uint8), mask.view(np.uint8)


@pytest.mark.parametrize("scene", [scenes.bare_skin, scenes.from_afar, scenes.other_frame])
@settings(max_examples=25)
@given(st.integers(64, 200), st.integers(64, 200), st.floats(0, 1), st.integers(0, 2**31))
def test_the_mask_follows_the_lesion(scene, height, width, radius, seed):
    before = photograph(height, width, radius)
    kept = [side.copy() for side in before]
    image, mask = scene(*before, np.random.default_rng(seed))
    assert image.shape == (height, width, 3) and set(np.unique(mask)) <= {0, 1}
    assert mask[(image == LESION).all(2)].all() and not mask[(image == SKIN).all(2)].any()
    assert all(map(np.array_equal, before, kept))


def test_bare_skin_has_no_lesion_and_artefacts_are_not_lesion():
    image, mask = photograph(128, 160, 0.2)
    chance = np.random.default_rng(0)
    assert not any(scenes.bare_skin(image, mask, chance)[1].any() for _ in range(20))
    marked = [scenes.artefacts(image, mask, chance) for _ in range(20)]
    assert all(np.array_equal(same, mask) for _, same in marked)
    assert sum(not np.array_equal(picture, image) for picture, _ in marked) > 15
