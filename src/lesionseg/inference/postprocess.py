"""The one way from a network's logits to a mask at the image's own size, and its confidence."""

import math

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE

# In logits: about the distance from a probability of 0.5 to one of 0.88.
_DOUBT = 2.0


def to_outline(
    logits: NDArray[np.float32], size: tuple[int, int], threshold: float, margin: float = 0
) -> RLE:
    """Where the logits, enlarged bilinearly to `size`, pass the threshold less `margin`.

    Enlarging first gives a smooth outline where the reverse gives stairs. Enlarging every pixel
    takes about as long as decoding the photograph, so this solves for the crossings alone.
    """
    height, width = size
    field = np.vstack([logits, logits[-1:]]) - np.float32(logit(threshold) - margin)
    ys, xs = (_centres(new, old) for new, old in zip(size, logits.shape, strict=True))
    above, stride = ys.astype(np.intp), field.shape[1]
    down = ys - above

    def sample(rows: NDArray[np.intp], columns: NDArray[np.intp] | int) -> NDArray[np.float64]:
        cells, weight = above[rows] * stride + columns, down[rows]
        return field.take(cells) * (1 - weight) + field.take(cells + stride) * weight

    # The outline passes only through cells whose four corners disagree. Take their new rows.
    inside = (field > 0).view(np.uint8)
    pairs = inside[:-1] + inside[1:]
    bands, columns = np.divmod(np.flatnonzero((pairs[:, :-1] + pairs[:, 1:]) & 3 > 0), stride - 1)
    first = np.searchsorted(above, np.arange(len(field)))
    counts = np.diff(first)[bands]
    rows = np.arange(counts.sum()) + np.repeat(first[bands] - counts.cumsum() + counts, counts)
    columns = np.repeat(columns, counts)

    left, right = sample(rows, columns), sample(rows, columns + 1)
    crossed = (left > 0) != (right > 0)
    left, right = left[crossed], right[crossed]
    crossing = columns[crossed] + left / (left - right)
    # A pixel exactly at the threshold is skin.
    crossing = np.where(right > 0, np.nextafter(crossing, np.inf), crossing)
    every = np.arange(height)
    turns = [
        rows[crossed] * width + np.searchsorted(xs, crossing),
        every[sample(every, 0) > 0] * width,
        (every[sample(every, stride - 1) > 0] + 1) * width,
    ]
    places, times = np.unique(np.concatenate(turns), return_counts=True)
    return RLE(size, places[(times % 2 == 1) & (places < height * width)].astype(np.uint32))


def confidence(logits: NDArray[np.float32], threshold: float) -> float:
    """The Jaccard between a strict outline and a lenient one.

    Finding no lesion gives 0: a missed lesion is the worst failure, so a person should look.
    """
    strict, lenient = (
        np.count_nonzero(logits > logit(threshold) + shift) for shift in (_DOUBT, -_DOUBT)
    )
    return float(strict / lenient) if lenient else 0.0


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _centres(new: int, old: int) -> NDArray[np.float64]:
    """Where each new pixel's centre lies among the old ones, rounded as OpenCV rounds it."""
    centres = ((np.arange(new) + 0.5) * (old / new) - 0.5).astype(np.float32)
    return centres.clip(0, old - 1).astype(np.float64)
