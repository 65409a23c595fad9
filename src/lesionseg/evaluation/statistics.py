"""How far a mean over these images can be trusted.

Importing scipy.stats would more than double the time of a short `score`, and SciPy lacks Holm's
correction. The tests compare these with SciPy's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lesionseg.evaluation.metrics import DISTANCES, mean_scores

_RESAMPLES = 2000
_PERMUTATIONS = 9999
# Stands for a distance without an upper bound, since JSON has no infinity.
_FARTHEST = 99_999.0


def interval(values: NDArray[np.float64], lowest: float = 0) -> NDArray[np.float64]:
    """The low and high ends of the mean's 95% percentile bootstrap interval. A row is an image."""
    count, generator = len(values), np.random.default_rng(0)
    if count == 1:  # one image says nothing of the next, so it spans all that is possible
        return np.array([np.full_like(values[0], end) for end in (lowest, 1)])
    columns = np.ascontiguousarray(values.T)
    draws = (generator.integers(count, size=count) for _ in range(_RESAMPLES))
    # Not a matrix product, whose last digit depends on the machine's BLAS.
    means = [(columns * np.bincount(drawn, minlength=count)).mean(-1) for drawn in draws]
    return np.percentile(means, [2.5, 97.5], axis=0)


def summarise(per_image: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Each metric's mean and interval."""
    means = mean_scores(per_image)
    lows, highs = interval(np.array([[row[name] for name in means] for row in per_image]))
    intervals = {
        name: {"low": float(low), "high": float(high)}
        for name, low, high in zip(means, lows, highs, strict=True)
    }
    if len(per_image) == 1:
        intervals |= {name: {"low": 0.0, "high": _FARTHEST} for name in DISTANCES if name in means}
    return {**means, "images": len(per_image), "ci95": intervals}


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float
    high: float
    p_value: float


def paired_difference(scores: Sequence[float], reference: Sequence[float]) -> Difference:
    """Compare two models on the same images, with a two-sided sign-flip permutation test."""
    differences = np.array([ours - theirs for ours, theirs in zip(scores, reference, strict=True)])
    low, high = interval(differences, lowest=-1)
    generator = np.random.default_rng(0)
    # The margin keeps rounding from deciding between sums that are equal.
    observed = abs(differences.sum()) - 1e-12
    as_large = sum(
        abs(differences @ (2.0 * generator.integers(2, size=len(differences)) - 1)) >= observed
        for _ in range(_PERMUTATIONS)
    )
    p_value = (as_large + 1) / (_PERMUTATIONS + 1)
    return Difference(*map(float, (differences.mean(), low, high, p_value)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct for making several comparisons at once."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return stepped.clip(max=1)[order.argsort()].tolist()
