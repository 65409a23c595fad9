"""A mask's separate regions and their contours.

They are traced on the run lengths. OpenCV needs every pixel laid out, and its contours pass through
pixels' centres, which loses half a pixel all round.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE

Points = NDArray[np.float64]  # x and y, from the top left corner of the first pixel


@dataclass(frozen=True)
class Contour:
    corners: NDArray[np.int64]  # of pixels, walking with the region on the right

    def midpoints(self, inset: float = 0) -> Points:
        """The middle of each pixel's side. An inset of 0.5 gives those pixels' centres."""
        moves = np.roll(self.corners, -1, axis=0) - self.corners
        steps = np.repeat(np.sign(moves), np.abs(moves).sum(1), axis=0)
        return self.corners[0] + steps.cumsum(0) - steps / 2 + steps[:, ::-1] * (-inset, inset)


@dataclass(frozen=True)
class Region:
    """Pixels that touch, if only at a corner."""

    mask: RLE  # each run lies within one row
    contours: list[Contour]  # the outer one, then those of its holes


def regions(mask: RLE) -> list[Region]:
    """The largest first."""
    width = mask.size[1]
    runs = _row_runs(mask)
    # Each run has two sides. A contour goes up left sides (even) and down right ones (odd).
    is_right = np.arange(runs.size) % 2
    rows = np.repeat(runs[:, 0] // width, 2)
    x = runs.ravel() - rows * width
    tails, heads = rows + 1 - is_right, rows + is_right
    # Along each line between two rows, the nth side to arrive joins the nth to leave.
    arriving, leaving = (np.lexsort((is_right, x, y)) for y in (heads, tails))
    following = leaving[np.argsort(arriving)].tolist()
    corners = np.column_stack([x, tails, x, heads])

    owners = [-1] * runs.size
    contours: list[list[Contour]] = []
    for first in range(runs.size):
        if owners[first] >= 0:
            continue
        # A contour that is first met at a run's right side is a hole in that run's region.
        owner = owners[first - 1] if first % 2 else len(contours)
        if owner == len(contours):
            contours.append([])
        side, sides = first, []
        while owners[side] < 0:
            owners[side] = owner
            sides.append(side)
            side = following[side]
        contours[owner].append(Contour(corners[sides].reshape(-1, 2)))

    by_owner = runs[np.argsort(owners[::2], kind="stable")].astype(np.uint32)
    parts = np.split(by_owner, np.bincount(owners[::2]).cumsum())[:-1] if owners else []
    found = [
        Region(RLE(mask.size, part.ravel()), own) for part, own in zip(parts, contours, strict=True)
    ]
    return sorted(found, key=lambda region: -region.mask.area)


def spans(mask: RLE) -> NDArray[np.int64]:
    """The start and end of each run of lesion, as positions in the flattened mask."""
    edges = mask.edges.astype(np.int64)
    return (np.append(edges, mask.total) if len(edges) % 2 else edges).reshape(-1, 2)


def _row_runs(mask: RLE) -> NDArray[np.int64]:
    rows, first = np.arange(1, mask.size[0]), np.zeros(1, np.intp)
    cuts = rows[mask.at(rows, first) & mask.at(rows, first - 1)] * mask.size[1]
    return np.sort(np.concatenate([spans(mask).ravel(), cuts, cuts])).reshape(-1, 2)


def simplified(points: Points, tolerance: float) -> Points:
    """Fewer of a closed contour's points, which stray from it by at most `tolerance` pixels."""
    import cv2

    fewer = cv2.approxPolyDP(points.astype(np.float32), tolerance, closed=True)[:, 0]
    return fewer.astype(np.float64) if len(fewer) > 3 else points
