"""The size and shape of each separate lesion. These describe an outline, and diagnose nothing."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from lesionseg.data.decode.regions import Points, Region, regions, simplified, spans
from lesionseg.data.decode.rle import RLE

# The stairs of a straight edge are under a pixel deep. Walking them would add up to 41%.
_STAIR = 0.9
_CIRCLES, _ANGLES = 32, 360


class Lesion(NamedTuple):
    x: float  # the centre, always in pixels
    y: float
    area: float
    perimeter: float
    longest_diameter: float
    shortest_diameter: float
    asymmetry: float
    compactness: float


def measure(mask: RLE, mm_per_pixel: float = 1) -> list[Lesion]:
    """The largest first. Without a scale, lengths and areas are in pixels."""
    return [_measure(region, mm_per_pixel) for region in regions(mask)]


def _measure(region: Region, scale: float) -> Lesion:
    starts, ends = spans(region.mask).T
    rows, columns = np.divmod(starts, region.mask.size[1])
    lengths = ends - starts
    area = int(lengths.sum())
    centre = np.array([lengths @ (columns + lengths / 2), lengths @ (rows + 0.5)]) / area
    contour = region.contours[0].midpoints()
    perimeter = cv2.arcLength(simplified(contour, _STAIR).astype(np.float32), closed=True)
    hull = cv2.convexHull(contour.astype(np.float32))[:, 0] - centre
    longest, shortest = _diameters(hull)
    return Lesion(
        x=float(centre[0]),
        y=float(centre[1]),
        area=area * scale**2,
        perimeter=perimeter * scale,
        longest_diameter=longest * scale,
        shortest_diameter=shortest * scale,
        asymmetry=_asymmetry(region.mask, centre, float(np.hypot(*hull.T).max())),
        compactness=min(1.0, 4 * math.pi * area / perimeter**2),
    )


def _diameters(hull: Points) -> tuple[float, float]:
    """The widest and narrowest that calipers would read: the Feret diameters."""
    points = hull[:, 0] + 1j * hull[:, 1]
    sides = np.roll(points, -1) - points
    # At their narrowest, one jaw lies along a side of the hull.
    across = (points * (sides.conj() / abs(sides))[:, None]).imag
    return float(abs(points - points[:, None]).max()), float(np.ptp(across, axis=1).min())


def _asymmetry(mask: RLE, centre: Points, reach: float) -> float:
    """The share of the area that misses its mirror image, over the best two axes at right angles.

    The principal axes would not do: those of a square or a near-circle turn with the noise.
    """
    radii = (np.arange(_CIRCLES) + 0.5) * reach / _CIRCLES
    angles = np.arange(_ANGLES) * 2 * math.pi / _ANGLES
    columns, rows = (
        np.floor(middle + np.outer(radii, wave(angles))).astype(np.intp)
        for middle, wave in zip(centre, (np.cos, np.sin), strict=True)
    )
    inside = mask.at(rows, columns) & (columns >= 0) & (columns < mask.size[1])
    if not inside.any():  # a hairline that passes between the samples
        return 0.0
    # Convolving each circle with itself gives its overlap with its mirror image in every axis.
    overlaps = np.fft.irfft(radii @ np.fft.rfft(inside) ** 2) / (radii @ inside.sum(1))
    return max(0.0, 1 - float(overlaps.reshape(2, -1).mean(0).max()))
