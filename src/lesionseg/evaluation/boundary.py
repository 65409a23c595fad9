"""How far apart two outlines are. The distances are as MONAI defines them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE

# Of the image's diagonal, so that a score does not depend on the camera (Csurka et al. 2013).
TOLERANCE = 0.0075
# Finding one point's nearest in a tree costs about as much as transforming this many pixels.
_PIXELS_PER_POINT = 100

Points = NDArray[np.int32]  # a row and a column each


class BoundaryScores(NamedTuple):
    hd95: float
    assd: float
    boundary_f: float


def boundary_scores(truth: RLE, predicted: RLE) -> BoundaryScores:
    diagonal = math.hypot(*truth.size)
    true, found = boundary(truth), boundary(predicted)
    if not len(true) and not len(found):
        return BoundaryScores(0.0, 0.0, 1.0)
    if not len(true) or not len(found):
        # Worse than any outline could be. Leaving the image out would reward the failure.
        return BoundaryScores(diagonal, diagonal, 0.0)
    both_ways = _distances(found, true), _distances(true, found)
    precision, recall = (float(np.mean(way <= TOLERANCE * diagonal)) for way in both_ways)
    return BoundaryScores(
        max(float(np.percentile(way, 95)) for way in both_ways),
        float(np.concatenate(both_ways).mean()),
        2 * precision * recall / (precision + recall) if precision else 0.0,
    )


def boundary(mask: RLE) -> Points:
    """The lesion's pixels that have skin or the frame on one of their four sides."""
    height, width = mask.size
    edges = mask.edges.astype(np.int32)
    if len(edges) % 2:
        edges = np.append(edges, np.int32(mask.total))
    # Taken together, the edges and those of the mask moved down a row enclose where they differ.
    starts, ends = np.sort(np.concatenate([edges, edges + width]), kind="stable").reshape(-1, 2).T
    lengths = ends - starts
    changed = np.repeat(ends - lengths.cumsum(dtype=np.int32), lengths)
    changed += np.arange(len(changed), dtype=np.int32)
    left = np.arange(height, dtype=np.int32) * width
    near = np.concatenate(
        [edges[::2], edges[1::2] - 1, changed, changed - width, left, left + width - 1]
    )
    near.sort()
    near = near[np.diff(near, prepend=np.int32(-1)) > 0]
    return np.column_stack(np.divmod(near[np.searchsorted(edges, near, "right") % 2 == 1], width))


def _distances(points: Points, targets: Points) -> NDArray[np.float64]:
    """From each point to the nearest target. Both ways of finding it are exact."""
    corner = np.minimum(points.min(0), targets.min(0))
    points, targets = points - corner, targets - corner
    height, width = (np.maximum(points.max(0), targets.max(0)) + 1).tolist()
    if height * width > _PIXELS_PER_POINT * (len(points) + len(targets)):
        from scipy.spatial import KDTree  # slow to import, and small masks do without it

        return KDTree(targets, 32, compact_nodes=False, balanced_tree=False).query(points)[0]
    import cv2

    away = np.ones((height, width), np.uint8)
    away[targets[:, 0], targets[:, 1]] = 0
    distances = cv2.distanceTransform(away, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    # Squared distances are whole numbers, which restores what float32 lost.
    return np.sqrt(np.rint(distances[points[:, 0], points[:, 1]].astype(np.float64) ** 2))
