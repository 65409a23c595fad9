"""Masks in which the lesion was drawn around, and not filled."""

import numpy as np

from lesionseg.data.decode.rle import RLE
from lesionseg.errors import UserError

# A stroke's width, as a share of the extent of what it draws.
_WIDEST_STROKE, _THINNEST_LESION = 0.2, 0.06
_MOST_OF_ITS_BOX = 0.45


def filled(outline: RLE, name: str) -> RLE:
    """`outline` itself, unless it is a line around the lesion. An open line is refused."""
    if not _is_sparse(outline):
        return outline
    import cv2  # few masks get this far

    mask = outline.mask().view(np.uint8)
    depths = cv2.distanceTransform(mask, cv2.DIST_L1, 3, dstType=cv2.CV_8U)
    width = 2 * float(depths.max()) - 1
    pieces = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    extent = max(max(cv2.boundingRect(piece)[2:]) for piece in pieces)
    if width > _WIDEST_STROKE * extent:
        return outline

    whole = np.zeros_like(mask)
    cv2.drawContours(whole, pieces, -1, 1, cv2.FILLED)
    frame = np.ones(mask.shape, bool)
    frame[1:-1, 1:-1] = False
    if mask[frame].any():
        # The frame closes a line that runs into it. The lesion is on the line's hollow side.
        hull = np.zeros_like(mask)
        cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(pieces)), 1)
        count, numbered = cv2.connectedComponents(1 - whole, connectivity=4)
        regions = numbered.astype(np.intp)
        hollow = 2 * np.bincount(regions[hull > 0], minlength=count) > np.bincount(regions.ravel())
        hollow &= 2 * np.bincount(regions[frame], minlength=count) < np.count_nonzero(frame)
        whole |= hollow[regions]
    if (enclosed := np.count_nonzero(whole)) > 1.5 * outline.area:
        # A pen's line is even. One of ISIC-2017's true masks is a broad, ragged ring.
        is_ragged = width > 5 * float(depths.sum()) / outline.area + 2
        return outline if is_ragged and outline.area > 0.15 * enclosed else RLE.of(whole > 0)
    if width < _THINNEST_LESION * extent and extent > min(mask.shape) / 8:
        raise UserError(f"{name}: only an outline, which is not closed. Close it, or fill it.")
    return outline


def _is_sparse(outline: RLE) -> bool:
    """Whether it covers little of its bounding box. This takes microseconds."""
    if len(outline.edges) < 16 or min(outline.size) < 32:
        return False
    edges = outline.edges[: len(outline.edges) // 2 * 2].astype(np.int64)
    starts, stops, width = edges[::2], edges[1::2] - 1, outline.size[1]
    across = ((stops % width).max() - (starts % width).min() + 1).item()
    down = (stops[-1] // width - starts[0] // width + 1).item()
    return bool((stops - starts + 1).sum() < _MOST_OF_ITS_BOX * across * down)
