"""A person's changes to an outline, carried from the page's grid to the photograph's own size."""

from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from lesionseg.data.decode.images import Size
from lesionseg.data.decode.rle import RLE
from lesionseg.errors import UserError
from lesionseg.inference.postprocess import to_outline
from lesionseg.records import Record

_GRID_SIDE = 1024
_UNITS_ACROSS = 200  # for a saved mask, a margin of 1 is this share of the longer side
FARTHEST = 100  # beyond any margin

# How far the brush covers each cell of the grid, row by row, as (level, count).
Runs = list[tuple[Annotated[int, Field(ge=0, le=255)], Annotated[int, Field(gt=0)]]]


class Edit(Record):
    start: Literal["model", "saved"] = "model"
    margin: float = Field(default=0, ge=-FARTHEST / 2, le=FARTHEST / 2)
    painted: Runs = []
    erased: Runs = []


@dataclass(frozen=True)
class Start:
    """An outline to correct, and the field whose levels move its margin. It is 0 on the outline."""

    field: NDArray[np.float32]
    outline: RLE

    @classmethod
    def of(cls, saved: RLE, size: Size) -> "Start":
        """A mask has no logits, so its field is the distance from its edge."""
        inside = saved.resized(grid_for(size))
        inward, outward = (
            cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
            for side in (inside, ~inside)
        )
        distance = np.where(inside, inward - 0.5, 0.5 - outward).clip(-_GRID_SIDE, _GRID_SIDE)
        field = (distance * _UNITS_ACROSS / max(inside.shape)).astype(np.float32)
        return cls(field, saved if saved.size == size else to_outline(field, size, 0.5))


def grid_for(size: Size) -> Size:
    scale = min(1, _GRID_SIDE / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def apply(edit: Edit, start: Start) -> RLE:
    size = start.outline.size
    outline = to_outline(start.field, size, 0.5, edit.margin) if edit.margin else start.outline
    parts = [outline, _brushed(edit.painted, size), _brushed(edit.erased, size)]
    places = np.unique(np.concatenate([part.edges for part in parts]))
    drawn, painted, erased = (np.searchsorted(p.edges, places, "right") % 2 == 1 for p in parts)
    return RLE(size, places[np.diff((drawn | painted) & ~erased, prepend=False)])


def nothing(size: Size) -> RLE:
    return RLE(size, np.empty(0, np.uint32))


def _brushed(runs: Runs, size: Size) -> RLE:
    if not runs:
        return nothing(size)
    height, width = grid_for(size)
    levels, counts = zip(*runs, strict=True)
    if sum(counts) != height * width:
        raise UserError("The strokes do not fit this photograph. Reload the page.")
    cover = np.repeat(np.array(levels, np.float32), counts).reshape(height, width)
    return to_outline(cover - 127.5, size, 0.5)
