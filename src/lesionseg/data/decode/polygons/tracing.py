"""A mask as polygons with few enough points for a person to edit."""

from dataclasses import dataclass

import numpy as np

from lesionseg.data.decode.images import Size
from lesionseg.data.decode.polygons import marks
from lesionseg.data.decode.polygons.shapes import MAX_SHAPES
from lesionseg.data.decode.regions import Points, Region, regions, simplified
from lesionseg.data.decode.rle import RLE

LABEL = "lesion"
# How far a polygon may stray: half a pixel, or this share of a large lesion's width.
_TOLERANCE = 0.002


@dataclass(frozen=True)
class Traced:
    """A polygon for each lesion, in both of the ways that tools fill one."""

    size: Size
    note: str
    areas: list[int]
    around_pixels: list[Points]
    through_pixels: list[Points]


def trace(mask: RLE, reviewed: bool = False) -> Traced:
    """`reviewed` says that a person has accepted or changed this mask."""
    lesions = regions(mask)[:MAX_SHAPES]
    note = marks.REVIEWED if reviewed else marks.OUTLINED if lesions else marks.FOUND_NOTHING
    around, through = (
        marks.marked([_polygon(lesion, inset) for lesion in lesions], note) for inset in (0, 0.5)
    )
    return Traced(mask.size, note, [lesion.mask.area for lesion in lesions], around, through)


def _polygon(lesion: Region, inset: float) -> Points:
    tolerance = max(0.5, _TOLERANCE * lesion.mask.area**0.5)
    outer, *holes = (simplified(contour.midpoints(inset), tolerance) for contour in lesion.contours)
    if len(outer) == 4:  # it could be taken for a box
        outer = np.insert(outer, 1, [np.rint(outer[0] + outer[1]) / 2, outer[1]], axis=0)
    # Neither format has holes, so the polygon goes in to each and back along the same line.
    detours = [[point] for point in outer]
    for hole in holes:
        door, start = divmod(int(((outer[:, None] - hole) ** 2).sum(2).argmin()), len(hole))
        detours[door] += [*hole[start:], *hole[: start + 1], outer[door]]
    return np.concatenate(detours)
