"""Filling shapes as run lengths, so that none costs more than its own bounding box."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from lesionseg.data.decode.images import Size
from lesionseg.data.decode.regions import Points, spans
from lesionseg.data.decode.rle import RLE, Mask


def fill_centres(rings: Sequence[Points], size: Size) -> RLE:
    """The pixels whose centres lie within an odd number of the rings, as in COCO and ImageJ.

    OpenCV and Pillow also fill the line itself, which makes a small lesion several percent larger.
    """
    height, width = size
    x0, y0 = np.concatenate(rings).T
    x1, y1 = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]).T
    first, last = np.sort(np.floor([y0 + 0.5, y1 + 0.5]).clip(0, height), axis=0).astype(np.int64)
    crossed = last - first
    side = np.repeat(np.arange(len(crossed)), crossed)
    rows = np.arange(len(side)) + (last - crossed.cumsum())[side]
    x = x0[side] + (rows + 0.5 - y0[side]) * (x1 - x0)[side] / (y1 - y0)[side]
    columns = np.floor(x + 0.5 + 1e-8).clip(0, width).astype(np.int64)
    return from_spans(np.sort(rows * width + columns).reshape(-1, 2), size)


def fill_with_line(ring: Points, size: Size) -> RLE:
    """As LabelMe and Ultralytics do: join the pixels that the points lie in, and fill within."""
    points = np.floor(ring).astype(np.int64)
    low = points.min(0).clip(0, size[::-1])
    high = (points.max(0) + 1).clip(0, size[::-1])
    patch = Image.new("1", tuple((high - low).tolist()))
    ImageDraw.Draw(patch).polygon((points - low).ravel().tolist(), fill=1, outline=1)
    return placed(np.asarray(patch), int(low[0]), int(low[1]), size)


def placed(patch: Mask, left: int, top: int, size: Size) -> RLE:
    """A small mask within a larger one. What falls outside is lost."""
    height, width = size
    patch = patch[max(0, -top) : max(0, height - top), max(0, -left) : max(0, width - left)]
    padded = np.zeros((patch.shape[0], patch.shape[1] + 2), bool)
    padded[:, 1:-1] = patch
    flat = padded.ravel()
    rows, columns = np.divmod(np.flatnonzero(flat[1:] != flat[:-1]), padded.shape[1])
    return from_spans(((rows + max(0, top)) * width + columns + max(0, left)).reshape(-1, 2), size)


def from_spans(runs: NDArray[np.int64], size: Size) -> RLE:
    """The union of runs that may overlap, touch or be empty."""
    starts, ends = np.sort(runs[runs[:, 0] < runs[:, 1]], axis=0).T
    gaps = starts[1:] > ends[:-1]
    edges = np.sort(np.concatenate([starts[:1], starts[1:][gaps], ends[:-1][gaps], ends[-1:]]))
    return RLE(size, edges[edges < size[0] * size[1]].astype(np.uint32))


def union(masks: Sequence[RLE], size: Size) -> RLE:
    return from_spans(np.concatenate([np.empty((0, 2), np.int64), *map(spans, masks)]), size)


def without(mask: RLE, other: RLE) -> RLE:
    def inverse(of: RLE) -> RLE:
        return RLE(of.size, np.setxor1d(of.edges, np.zeros(1, np.uint32)))

    return inverse(union([inverse(mask), other], mask.size))
