"""The one way from a network's logits to a mask at the image's own size, and its confidence."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

# In logits: about the distance from a probability of 0.5 to one of 0.88.
_DOUBT = 2.0


def to_mask(
    logits: NDArray[np.float32], size: tuple[int, int], threshold: float
) -> NDArray[np.bool_]:
    """Enlarging before the threshold gives a smooth outline where the reverse gives stairs."""
    return cv2.resize(logits, size[::-1], interpolation=cv2.INTER_LINEAR) > _logit(threshold)


def confidence(logits: NDArray[np.float32], threshold: float) -> float:
    """The Jaccard between a strict outline and a lenient one. Finding no lesion gives 0."""
    strict, lenient = (
        int((logits > _logit(threshold) + shift).sum()) for shift in (_DOUBT, -_DOUBT)
    )
    return strict / max(1, lenient)


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))
