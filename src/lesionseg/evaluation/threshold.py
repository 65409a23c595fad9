"""Choosing the probability above which a pixel is lesion."""

from collections.abc import Iterable, Sequence

import numpy as np

NEUTRAL = 0.5
# About half a logit apart. Of equal scores the first wins, which is the nearest to neutral.
CANDIDATES = (NEUTRAL, 0.38, 0.62, 0.27, 0.73, 0.18, 0.82, 0.12, 0.88, 0.08, 0.92, 0.05, 0.95)
# On fewer, the choice would follow a few images' luck.
FEWEST_IMAGES = 50


def best_threshold(jaccards: Iterable[Sequence[float]]) -> float:
    """`jaccards` has a row for each validation image, with its score at each of the candidates."""
    rows = list(jaccards)
    if len(rows) < FEWEST_IMAGES:
        return NEUTRAL
    return CANDIDATES[int(np.mean(rows, axis=0).argmax())]
