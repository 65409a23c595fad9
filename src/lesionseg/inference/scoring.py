"""Scoring a network's logits against a stored image's true outline."""

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE
from lesionseg.evaluation.metrics import Scores, count_runs, scores
from lesionseg.inference.postprocess import to_outline


def score_logits(logits: NDArray[np.float32], truth: RLE, threshold: float) -> Scores:
    """At the true mask's own size."""
    found = to_outline(logits, truth.size, threshold)
    return scores(*count_runs(truth.edges, found.edges, truth.total))
