"""Telling our own untouched polygons from those that a person has drawn, changed or accepted.

Annotation tools drop the keys that they do not know, so the mark is in the coordinates. Each is a
multiple of half a pixel, moved by a few hundredths that are a checksum of all the photograph's
points. Moving, adding or deleting any point breaks it.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from lesionseg.data.decode.regions import Points
from lesionseg.system.files import hash_json

Origin = Literal["person", "corrected", "prediction"]

# Notes, under the key "lesionseg". A photograph with no lesion has no coordinates to carry a mark.
OUTLINED, FOUND_NOTHING, REVIEWED = "predicted", "predicted no lesion", "reviewed"
_CHECKSUM = "lesionseg_checksum"
# Tools round to hundredths, or keep fractions of the photograph's size.
_ROUNDING = 0.0045


def marked(rings: Sequence[Points], note: str) -> list[Points]:
    if not rings:
        return []
    halves = np.rint(2 * np.concatenate(rings)).astype("<i4")
    distinct, which = np.unique(halves, axis=0, return_inverse=True)
    checksum = hashlib.shake_128(note.encode() + distinct.tobytes()).digest(distinct.size)
    hundredths = 1 + np.frombuffer(checksum, np.uint8).reshape(-1, 2)[which.ravel()] % 9
    points = abs(halves / 2 - hundredths / 100).round(2)  # never past the frame
    return np.split(points, np.cumsum([len(ring) for ring in rings[:-1]], dtype=int))


def origin(rings: Sequence[Points], note: str, *, is_empty: bool) -> Origin:
    if note == REVIEWED:
        return "corrected"
    if is_empty and note == FOUND_NOTHING:
        return "prediction"
    if rings:
        points = np.concatenate(rings)
        moved = np.rint(2 * points) / 2 - points
        # A person's coordinate is this near below a half about one time in six.
        ours = (abs(np.where(points < 0.25, -moved, moved) - 0.05) < 0.04 + _ROUNDING).mean()
        if ours == 1 and abs(np.concatenate(marked(rings, OUTLINED)) - points).max() < _ROUNDING:
            return "prediction"
        if ours > 0.7 and len(points) >= 8:
            return "corrected"
    return "corrected" if note else "person"


def sealed(document: dict[str, Any]) -> dict[str, Any]:
    return document | {_CHECKSUM: hash_json(document)}


def is_untouched(content: bytes) -> bool:
    """Whether a file says just what we wrote in it, so that replacing it loses nobody's work."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        return False
    return isinstance(document, dict) and document.pop(_CHECKSUM, None) == hash_json(document)
