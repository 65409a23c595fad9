"""Two values from a mask that smoothing, resizing or JPEG has left with many."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionseg.data.decode.rle import Mask

MOST_CLASSES = 32
_LEAST_CONTRAST = 16  # whole numbers that are closer are labels


def harden(
    levels: NDArray[Any], few: bool, probabilities: bool
) -> tuple[Mask, float, float] | None:
    """Where the higher value is, the lower value and the higher one.

    None if levels in between lie elsewhere than along the outline and the frame. `few` levels
    could be classes, so then they must keep closer still to the outline.
    """
    import cv2  # `predict` imports this module, and needs no OpenCV

    band = max(2, max(levels.shape) // 200) if min(levels.shape) >= 32 else 0
    inner = np.s_[band : levels.shape[0] - band, band : levels.shape[1] - band]
    original, low, high = levels, float(levels.min()), float(levels.max())
    if levels.dtype.kind in "iu" and high - low < _LEAST_CONTRAST:
        return None
    offset, step = 0.0, 1.0
    if levels.dtype != np.uint8:
        offset, step = low, (high - low) / 255
        levels = ((levels.astype(np.float32) - low) / step).round().astype(np.uint8)

    # JPEG overshoots at edges, so the two true values are the commonest, not the extremes.
    counts = np.array(Image.fromarray(levels[inner]).histogram())
    darkest, lightest = np.flatnonzero(counts)[[0, -1]].tolist()
    if lightest - darkest < _LEAST_CONTRAST:
        if few and lightest > darkest:
            return None
        ground = offset + step * int(counts.argmax())
        return np.zeros(levels.shape, bool), ground, ground
    if few and np.count_nonzero(np.bincount(levels.ravel())) == 2:
        return None  # two exact values, which need nothing
    middle = (darkest + lightest) // 2 + 1
    lower, higher = int(counts[:middle].argmax()), middle + int(counts[middle:].argmax())
    # For 0 and 255 this is the ISIC scorer's rule: above 128.
    mask = levels > (lower + higher + 1) // 2

    # A map of probabilities may be unsure anywhere. Unlike a photograph, its ground is near zero.
    is_map = probabilities and np.count_nonzero(counts) > MOST_CLASSES and lower < higher / 4
    tolerance, level = 0 if few else (higher - lower) // 10, np.arange(256)
    unclear = ((abs(level - lower) > tolerance) & (abs(level - higher) > tolerance))[levels]
    reach = 2 if few else max(8, max(levels.shape) // 100)
    window = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    near_edge = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, window).view(bool)
    strays = np.count_nonzero((unclear & ~near_edge)[inner])
    if not is_map and (strays > (0 if few else levels.size // 2000) or unclear.mean() > 1 / 4):
        return None
    if probabilities:
        white = 255 if high <= 255 else 65535
        return original > white * 128 / 255, 0, 255

    # A grey line along the frame is lesion only where the lesion reaches it.
    within = np.pad(mask[inner], band, "edge")
    ground_is_higher = np.count_nonzero(within[[0, -1]]) > within.shape[1]
    beside = cv2.morphologyEx(within.view(np.uint8), cv2.MORPH_GRADIENT, window).view(bool)
    mask = np.where(unclear & ~beside & (within == ground_is_higher), within, mask)
    return mask, offset + step * lower, offset + step * higher
