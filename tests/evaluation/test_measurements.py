import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from scipy.special import ellipe

from lesionseg.data.decode.regions import regions
from lesionseg.data.decode.rle import RLE
from lesionseg.evaluation.measurements import measure

ANGLES = [0, 1, 7, 22.5, 45, 63]


def turned(degrees, inside):
    y, x = np.mgrid[:220, :240] + 0.5
    point = (x - 120.3 + 1j * (y - 110.1)) * np.exp(1j * math.radians(degrees))
    return RLE.of(inside(point.real, point.imag))


# The test of a point, then the area, perimeter, and longest and shortest diameter.
SHAPES = {
    "disc": (lambda x, y: np.hypot(x, y) <= 30, 900 * math.pi, 60 * math.pi, 60, 60),
    "ellipse": (
        lambda x, y: np.hypot(x / 80, y / 40) <= 1,
        *(3200 * math.pi, 320 * ellipe(0.75), 160, 80),
    ),
    "square": (lambda x, y: (abs(x) <= 50) & (abs(y) <= 50), 10_000, 400, 100 * 2**0.5, 100),
    "oblong": (lambda x, y: (abs(x) <= 80) & (abs(y) <= 30), 9600, 440, math.hypot(160, 60), 60),
}


@pytest.mark.parametrize("name", SHAPES)
def test_known_shapes_measure_true_at_any_rotation(name):
    inside, area, perimeter, longest, shortest = SHAPES[name]
    for degrees in ANGLES:
        [lesion] = measure(turned(degrees, inside))
        assert (lesion.x, lesion.y) == pytest.approx((120.3, 110.1), abs=0.5)
        assert (lesion.area, lesion.perimeter) == pytest.approx((area, perimeter), rel=0.01)
        assert lesion[4:6] == pytest.approx((longest, shortest), abs=1)
        assert lesion.compactness == pytest.approx(4 * math.pi * area / perimeter**2, abs=0.02)
        assert lesion.asymmetry < 0.02


def test_a_triangle_is_as_asymmetric_as_geometry_says_at_any_rotation():
    def inside(x, y):
        return (y > -45) & (y + 3**0.5 * abs(x) < 90)

    # Mirrored across its axis it makes a six-pointed star, whose centre is two thirds of it.
    for degrees in ANGLES:
        assert measure(turned(degrees, inside))[0].asymmetry == pytest.approx(1 / 6, abs=0.015)


def test_each_lesion_is_measured_alone_and_a_scale_gives_millimetres():
    mask = np.zeros((60, 80), bool)
    mask[:10, :10] = mask[20:, 40:] = True
    mask[30:50, 50:70] = False
    (ring, small), (scaled, _) = measure(RLE.of(mask)), measure(RLE.of(mask), mm_per_pixel=0.1)
    assert (ring.area, small.area) == (1200, 100)
    assert ring.perimeter == pytest.approx(160, rel=0.02)
    assert scaled == pytest.approx(np.multiply(ring, [1, 1, 0.01, 0.1, 0.1, 0.1, 1, 1]))
    assert measure(RLE.of(mask & False)) == []


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=8)))
def test_any_mask_has_scipys_regions_and_finite_measurements(mask):
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    found = regions(RLE.of(mask))
    assert sorted(region.mask.mask().tobytes() for region in found) == sorted(
        (labels == number + 1).tobytes() for number in range(count)
    )
    assert np.isfinite(measure(RLE.of(mask))).all()
