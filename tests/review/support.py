"""The outlines that the tests review."""

import numpy as np

from tests.predict.support import mask_at
from tests.support import read_csv

# From the least confident to the most, which is not the order of their names.
NAMES = ("turned", "<img src=x onerror=alert(1)>", "a plain one")
LESION, STRAY = (0.4, 0.5), (0.85, 0.2)


def field(size, number):
    """Logits with a round lesion and a stray region. A higher `number` has sharper edges."""
    y, x = np.meshgrid(*((np.arange(side) + 0.5) / side for side in size), indexing="ij")
    lesion, stray = (np.hypot(x - centre[0], y - centre[1]) for centre in (LESION, STRAY))
    return (40 * (1 + number) * np.maximum(0.2 - lesion, 0.05 - stray)).astype(np.float32)


def saved(masks, number):
    return mask_at(masks / f"{NAMES[number]}_segmentation.png")


def covers(mask, place):
    return mask[int(place[1] * mask.shape[0]), int(place[0] * mask.shape[1])]


def row(masks, number):
    rows = {row["mask"]: row for row in read_csv(masks / "predictions.csv")}
    return rows[f"{NAMES[number]}_segmentation.png"]
