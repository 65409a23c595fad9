"""What every format is read into."""

import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, ValidationError

from lesionseg.data.decode.images import Size
from lesionseg.data.decode.regions import Points
from lesionseg.data.decode.rle import RLE
from lesionseg.data.fetch.archives import Entry
from lesionseg.errors import UserError

MAX_BYTES = 100_000_000  # of JSON, which takes ten times that to parse
MAX_SHAPES, MAX_POINTS = 1_000, 200_000  # on one photograph
UNCLASSIFIED = "unclassified"
_FARTHEST = 1e6


@dataclass(frozen=True)
class Format:
    name: str
    # Whether the tool's own masks hold every pixel that an outline passes through. The others hold
    # those whose centres it encloses.
    fills_line: bool = False
    applies_exif: bool = True
    in_fractions: bool = False  # of the photograph's width and height


@dataclass(frozen=True)
class Shape:
    label: str
    kind: Literal["area", "box", "line"]  # a point counts as a line
    rings: Sequence[Points] = ()  # one within another is a hole
    pixels: Callable[[Size], RLE] | None = None  # for an area that is stored as a mask
    number: str = ""  # the class's, where the format has them
    erases: bool = False


@dataclass(frozen=True)
class Drawing:
    """The shapes that one file has for one photograph."""

    file: Entry
    format: Format
    shapes: Sequence[Shape]
    image_name: str = ""  # this and the size are as the file states them, if it does
    size: Size | None = None
    embedded: Entry | None = None
    note: str = ""  # one of those in marks.py


class Part(BaseModel):
    """A part of a JSON file. Tools differ in whether ids and labels are numbers or text."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


def as_points(values: ArrayLike) -> Points:
    flat = np.asarray(values, np.float64).ravel()
    if len(flat) % 2:
        raise ValueError("a shape has an odd number of coordinates")
    if not (abs(flat) < _FARTHEST).all():
        raise ValueError("a coordinate is not a number, or is over a million")
    return flat.reshape(-1, 2)


def polygon(label: str, rings: Sequence[Points], number: str = "", slack: float = 1e-3) -> Shape:
    """Many tools export a box as its four corners, each of which may be `slack` out of place."""
    if not (rings := [ring for ring in rings if len(ring) > 2]):
        return Shape(label, "line", number=number)
    corners = rings[0][:-1] if (rings[0][0] == rings[0][-1]).all() else rings[0]
    is_box = (
        len(rings) == 1
        and len(corners) == 4
        and abs(corners[0] + corners[2] - corners[1] - corners[3]).max() <= 4 * slack
    )
    return Shape(label, "box" if is_box else "area", rings, number=number)


def box(label: str, corners: Points, number: str = "") -> Shape:
    (left, top), (right, bottom) = corners.min(0), corners.max(0)
    ring = as_points([left, top, right, top, right, bottom, left, bottom])
    return Shape(label, "box", [ring], number=number)


def ellipse(label: str, centre: Points, radii: ArrayLike) -> Shape:
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    around = np.column_stack([np.cos(angles), np.sin(angles)])
    return Shape(label, "area", [centre + around * np.asarray(radii)])


def line(label: str, points: Points) -> Shape:
    """A line that comes back to where it began is an outline, drawn with the wrong tool."""
    if len(points) > 4 and np.hypot(*(points[0] - points[-1])) <= np.ptp(points, axis=0).min() / 5:
        return polygon(label, [points])
    return Shape(label, "line")


def class_in(name: str) -> str:
    """The class in a shape's own name, which tools and people number: 'lesion-2', '0140-0203'."""
    return re.sub(r"^[\W\d_]+|[\W\d_]+$", "", name) or UNCLASSIFIED


def content_of(file: Entry) -> bytes:
    if file.size > MAX_BYTES:
        raise UserError(
            f"{file.path}: too large for a file of outlines ({file.size:,} bytes, and the limit is "
            f"{MAX_BYTES:,}). Export it in parts, or as PNG masks."
        )
    return file.read()


@contextmanager
def explained(file: Entry, format: str) -> Iterator[None]:
    """Report whatever is wrong inside a file as that file's fault."""
    try:
        yield
    except UnicodeDecodeError:
        raise UserError(f"{file.path}: its text is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, TypeError, LookupError, OverflowError, RuntimeError, struct.error) as error:
        found = str(error)
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            found = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        found = re.sub(r"[()]", "", found)[:200]
        raise UserError(f"{file.path}: not valid {format} ({found}). Export it again.") from None
