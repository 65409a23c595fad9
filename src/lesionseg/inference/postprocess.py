"""The one way from a network's logits to a mask at the image's own size."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray


def to_mask(
    logits: NDArray[np.float32], size: tuple[int, int], threshold: float
) -> NDArray[np.bool_]:
    """Enlarging before the threshold gives a smooth outline where the reverse gives stairs."""
    enlarged = cv2.resize(logits, size[::-1], interpolation=cv2.INTER_LINEAR)
    return enlarged > math.log(threshold / (1 - threshold))
