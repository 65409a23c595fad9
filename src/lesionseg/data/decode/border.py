"""The thin line that a plot or a screenshot leaves around a mask, which would pass for its skin."""

import numpy as np
from numpy.typing import NDArray


def without_border(
    size: tuple[int, int], starts: NDArray[np.intp], labels: NDArray[np.uint8]
) -> NDArray[np.uint8] | None:
    """A picture of the labels (0 and 1) with that line painted over. None if there is no line."""
    height, width = size
    if min(size) < 32:
        return None
    # The line's first run ends at one corner of what it frames, and its last begins at the other.
    top, left = divmod(int(starts[1]), width)
    bottom, right = divmod(height * width - int(starts[-1]), width)
    if not all(0 < side <= max(3, max(size) // 50) for side in (top, left, bottom, right)):
        return None
    picture = labels.repeat(np.diff(starts, append=height * width)).reshape(size)
    inner, line = picture[top:-bottom, left:-right], labels[0]
    inside = np.count_nonzero(inner == line)
    is_whole = np.count_nonzero(picture == line) - inside == picture.size - inner.size
    # A dark line around a blank is the skin of a lesion that all but fills the frame.
    if not is_whole or (line == 0 and inside < 0.005 * inner.size):
        return None
    return np.pad(inner, ((top, bottom), (left, right)), "edge")
