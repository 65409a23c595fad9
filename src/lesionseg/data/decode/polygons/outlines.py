"""From the shapes on a photograph to its mask, the right way up."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from lesionseg.data.decode.images import TURNS, Size, read_photograph, resize
from lesionseg.data.decode.polygons import marks, raster
from lesionseg.data.decode.polygons.shapes import MAX_POINTS, MAX_SHAPES, Drawing, Shape, explained
from lesionseg.data.decode.regions import Points
from lesionseg.data.decode.rle import RLE
from lesionseg.data.fetch.archives import Entry
from lesionseg.errors import UserError

# People draw a little past the frame, by up to this share of it.
_OVERSHOOT = 0.1
_MOST_ROWS_CROSSED = 5_000_000
# The Jaccard between two exports of one outline, in formats that fill it differently.
_SAME = 0.9
# Of 400 ISIC-2017 training masks turned by 180 degrees, 71% fit worse by this much, and 1 better.
_FAR_BETTER = 0.25
_THUMBNAIL = (64, 64)


class Outline(NamedTuple):
    mask: RLE
    origin: marks.Origin


@dataclass(frozen=True)
class Annotated:
    """A photograph, or None if it is missing, and what one or more files draw on it."""

    image: Entry | None
    drawings: Sequence[Drawing]

    @property
    def file(self) -> Entry:
        return self.drawings[0].file

    @property
    def format(self) -> str:
        return self.drawings[0].format.name

    @property
    def image_name(self) -> str:
        return self.drawings[0].image_name or self.file.path.stem

    def outline(self, photograph: bytes, size: Size, exif: str | None = None) -> Outline:
        """`size` is the photograph's as a viewer shows it, and `exif` is the dataset's setting."""
        name = str(self.image.path) if self.image else self.image_name
        found = []
        for drawing in self.drawings:
            with explained(drawing.file, drawing.format.name):
                found.append((drawing.file.path, _upright(drawing, photograph, name, size, exif)))
        (file, first), *rest = [one for one in found if one[1].origin != "prediction"] or found[:1]
        for other_file, other in rest:
            if _jaccard(first.mask, other.mask) < _SAME:
                raise UserError(
                    f"{file}: its outline of a photograph ('{name}') differs from another "
                    f"('{other_file}'). Keep one of them."
                )
        return first


def _jaccard(one: RLE, other: RLE) -> float:
    either = raster.union([one, other], one.size).area
    return (one.area + other.area - either) / either if either else 1.0


def _upright(
    drawing: Drawing, photograph: bytes, name: str, size: Size, exif: str | None
) -> Outline:
    """Some tools turn a photograph as its EXIF says, and others draw on the pixels as stored."""
    # PNG's own method would decode every pixel.
    tag = Image.Image.getexif(Image.open(io.BytesIO(photograph))).get(ExifTags.Base.Orientation, 1)
    frames = [(size, 1)]
    if tag in TURNS:
        # Our own polygons are always upright.
        upright = bool(drawing.note) or (exif == "apply" if exif else drawing.format.applies_exif)
        frames.insert(upright, ((size[1], size[0]) if tag > 4 else size, tag))
    possible = [(frame, turn) for frame, turn in frames if _fits(drawing, frame)]
    if not possible:
        raise UserError(
            f"{drawing.file.path}: drawn on a picture of another size ({_extent(drawing)}, and "
            f"'{name}' is {size[1]}x{size[0]}). Use the photograph that was annotated."
        )
    usual, *unusual = (_turned(_draw(drawing, name, frame), turn) for frame, turn in possible)
    if unusual and not exif and usual.origin == "person":
        from lesionseg.data.decode.fit import fit  # it loads OpenCV

        pixels = resize(read_photograph(photograph, name, _THUMBNAIL)[0], _THUMBNAIL)
        if fit(pixels, unusual[0].mask) - fit(pixels, usual.mask) > _FAR_BETTER:
            raise UserError(
                f"{drawing.file.path}: seems to be drawn on its photograph ('{name}') turned "
                f"another way than is usual for {drawing.format.name}. Set data.exif to `apply` if "
                "your tool showed photographs upright, or to `ignore` if as they are stored."
            )
    return usual


def _turned(outline: Outline, turn: int) -> Outline:
    if turn not in TURNS:
        return outline
    picture = Image.fromarray(outline.mask.mask()).transpose(TURNS[turn])
    return Outline(RLE.of(np.asarray(picture)), outline.origin)


def _rings(shapes: Sequence[Shape]) -> list[Points]:
    return [ring for shape in shapes for ring in shape.rings]


def _fits(drawing: Drawing, size: Size) -> bool:
    if drawing.size:
        return drawing.size == size
    rings = [] if drawing.format.in_fractions else _rings(drawing.shapes)
    return all((abs(ring / size[::-1] - 0.5) <= 0.5 + _OVERSHOOT).all() for ring in rings)


def _extent(drawing: Drawing) -> str:
    if drawing.size:
        return f"it states {drawing.size[1]}x{drawing.size[0]}"
    points = np.concatenate(_rings(drawing.shapes))
    (left, top), (right, bottom) = points.min(0), points.max(0)
    return f"its x runs from {left:.0f} to {right:.0f} and its y from {top:.0f} to {bottom:.0f}"


def _draw(drawing: Drawing, name: str, size: Size) -> Outline:
    shapes = drawing.shapes
    if drawing.format.in_fractions:
        shapes = [replace(one, rings=[ring * size[::-1] for ring in one.rings]) for one in shapes]
    rings = _rings(shapes)
    rows = sum(abs(np.diff(ring[:, 1].clip(0, size[0]))).sum() for ring in rings)
    if len(shapes) > MAX_SHAPES or sum(map(len, rings)) > MAX_POINTS or rows > _MOST_ROWS_CROSSED:
        raise UserError(
            f"{drawing.file.path}: too intricate an outline of a photograph ('{name}'): the limit "
            f"is {MAX_SHAPES:,} shapes, {MAX_POINTS:,} points and {_MOST_ROWS_CROSSED:,} pixels of "
            "line. Simplify it, or export PNG masks."
        )

    def filled(shape: Shape) -> RLE:
        if shape.pixels:
            return shape.pixels(size)
        if drawing.format.fills_line:
            # A whole number of pixels, saved as a rounded fraction, may fall just short.
            return raster.fill_with_line(shape.rings[0] + drawing.format.in_fractions / 200, size)
        return raster.fill_centres(shape.rings, size)

    parts: list[RLE] = []
    for shape in shapes:
        if shape.erases and shape.kind != "line":
            parts = [raster.without(raster.union(parts, size), filled(shape))]
        elif shape.kind == "area":
            parts.append(filled(shape))
    mask = raster.union(parts, size)

    # A box around an outline adds nothing. One anywhere else is a lesion that has no outline.
    lesions = [shape for shape in shapes if not shape.erases]
    if any(one.kind == "box" and not _jaccard(mask, filled(one)) for one in lesions):
        raise UserError(
            f"{drawing.file.path}: has a box in place of an outline (on '{name}'), and boxes are "
            "not outlines. Draw a polygon around the lesion, and export it for segmentation."
        )
    if lesions and not mask.area:
        raise UserError(
            f"{drawing.file.path}: its shapes enclose nothing (on '{name}'): they are points or "
            "lines, or lie outside the photograph. Draw a closed polygon, or delete them."
        )
    areas = _rings([shape for shape in shapes if shape.kind == "area"])
    return Outline(mask, marks.origin(areas, drawing.note, is_empty=not shapes))
