"""How far a mean over these images can be trusted."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lesionseg.evaluation.metrics import METRICS, mean_scores

_RESAMPLES = 2000


def summarise(per_image: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Each metric's mean, and its 95% percentile bootstrap interval over images."""
    table = np.array([[row[name] for name in METRICS] for row in per_image])
    count = len(table)
    generator = np.random.default_rng(0)
    means = [
        np.bincount(generator.integers(count, size=count), minlength=count) @ table / count
        for _ in range(_RESAMPLES)
    ]
    lows, highs = np.percentile(means, [2.5, 97.5], axis=0)
    intervals = {
        name: {"low": float(low), "high": float(high)}
        for name, low, high in zip(METRICS, lows, highs, strict=True)
    }
    return {**mean_scores(per_image), "images": count, "ci95": intervals}
