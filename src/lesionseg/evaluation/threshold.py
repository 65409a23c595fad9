"""Choosing the probability above which a pixel is lesion."""

import numpy as np
from numpy.typing import ArrayLike

NEUTRAL = 0.5
# Of equal scores the first wins, which is the nearest to neutral.
CANDIDATES = sorted((step / 20 for step in range(1, 20)), key=lambda value: abs(value - NEUTRAL))
# Below this, nothing is chosen. Below the second, the plain best would follow a few images' luck.
FEWEST_IMAGES, PLENTY_OF_IMAGES = 6, 50


def best_threshold(jaccards: ArrayLike) -> float:
    """`jaccards` has a row for each validation image, with its score at each of the candidates."""
    rows = np.asarray(jaccards)
    if len(rows) < FEWEST_IMAGES:
        return NEUTRAL
    gains = rows - rows[:, :1]
    standard_errors = gains.std(0, ddof=1) / np.sqrt(len(rows))
    # Of so many candidates, one often gains a single standard error by chance.
    doubt = 2 * standard_errors if len(rows) < PLENTY_OF_IMAGES else 0
    return CANDIDATES[int((gains.mean(0) - doubt).argmax())]
