"""Choosing the probability above which a pixel is lesion."""

import numpy as np
from numpy.typing import ArrayLike

NEUTRAL = 0.5
# Of equal scores the first wins, which is the nearest to neutral.
CANDIDATES = sorted((step / 20 for step in range(1, 20)), key=lambda value: abs(value - NEUTRAL))
# On fewer, the choice would follow a few images' luck.
FEWEST_IMAGES = 50


def best_threshold(jaccards: ArrayLike) -> float:
    """`jaccards` has a row for each validation image, with its score at each of the candidates."""
    rows = np.asarray(jaccards)
    if len(rows) < FEWEST_IMAGES:
        return NEUTRAL
    return CANDIDATES[int(np.mean(rows, axis=0).argmax())]
