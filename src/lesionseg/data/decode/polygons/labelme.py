"""LabelMe: a JSON file for each photograph, which may hold the photograph too."""

import base64
import json
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from pydantic import Field

from lesionseg.data.decode.images import Size, in_flight, open_upright
from lesionseg.data.decode.polygons import marks, raster, shapes
from lesionseg.data.decode.polygons.shapes import Drawing, Format, Part, Shape
from lesionseg.data.decode.polygons.tracing import LABEL, Traced
from lesionseg.data.decode.regions import Points
from lesionseg.data.decode.rle import RLE
from lesionseg.data.fetch.archives import Entry
from lesionseg.errors import UserError

FORMAT = Format("LabelMe", fills_line=True)
# LabelMe shows each of a file's flags as a box to tick.
_ACCEPTED = "accepted"
_BACKGROUND = "_background_"


class _Shape(Part):
    label: str | None = None
    points: list[tuple[float, float]]
    shape_type: str | None = None  # the earliest releases had only polygons
    mask: str | None = None


class _File(Part):
    shapes: list[_Shape]
    flags: dict[str, Any] | None = None
    path: str | None = Field(None, alias="imagePath")
    data: str | None = Field(None, alias="imageData")
    height: int | None = Field(None, alias="imageHeight")
    width: int | None = Field(None, alias="imageWidth")
    lesionseg: str = ""


def recognises(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "shapes" in value
        and bool({"imagePath", "imageData"} & {*value})
    )


def read(file: Entry, value: Any) -> list[Drawing]:
    labelme = _File.model_validate(value)
    drawn = [_shape(file, shape) for shape in labelme.shapes]
    drawn = [
        replace(shape, erases=True) if shape.label == _BACKGROUND else shape for shape in drawn
    ]
    embedded = None
    if labelme.data:
        path = file.path.with_suffix(PureWindowsPath(labelme.path or "").suffix or ".jpg")
        embedded = Entry(path, len(labelme.data) * 3 // 4, partial(_photograph, file))
    accepted = labelme.lesionseg and (labelme.flags or {}).get(_ACCEPTED)
    size = (labelme.height, labelme.width) if labelme.height and labelme.width else None
    note = marks.REVIEWED if accepted else labelme.lesionseg
    return [Drawing(file, FORMAT, drawn, labelme.path or "", size, embedded, note)]


def _photograph(file: Entry) -> bytes:
    """Read again when it is needed, since a folder of them would not fit in memory."""
    with shapes.explained(file, FORMAT.name):
        return base64.b64decode(json.loads(file.read())["imageData"])


def _shape(file: Entry, shape: _Shape) -> Shape:
    label, points = shape.label or shapes.UNCLASSIFIED, shapes.as_points(shape.points)
    match shape.shape_type:
        case "polygon" | None:
            return shapes.polygon(label, [points])
        case "circle":
            centre, rim = points
            return shapes.ellipse(label, centre, np.hypot(*(rim - centre)))
        case "mask":
            return Shape(label, "area", pixels=partial(_patch, file, shape.mask or "", points[0]))
        case "rectangle":
            return shapes.box(label, points)
        case "oriented_rectangle" | "rotation":
            return Shape(label, "box", [points])
        case "linestrip":
            return shapes.line(label, points)
        case "line" | "point" | "points":
            return Shape(label, "line")
    raise UserError(
        f"{file.path}: has an unknown type of shape ('{shape.shape_type}'). Redraw it as a polygon."
    )


def _patch(file: Entry, png: str, corner: Points, size: Size) -> RLE:
    content, name = base64.b64decode(png), f"{file.path}, a mask within it"
    with in_flight(content, name):
        patch = np.asarray(open_upright(content, name)[0].convert("L")) > 0
        return raster.placed(patch, round(corner[0]), round(corner[1]), size)


def document(image_path: str, traced: Traced) -> dict[str, Any]:
    """A LabelMe file. `image_path` starts at the folder in which it will be saved."""
    polygons = [
        {
            "label": LABEL,
            "points": points.tolist(),
            "group_id": None,
            "description": "",
            "shape_type": "polygon",
            "flags": {},
        }
        for points in traced.through_pixels
    ]
    return marks.sealed(
        {
            "version": "5.0.0",
            "flags": {_ACCEPTED: traced.note == marks.REVIEWED},
            "shapes": polygons,
            "imagePath": image_path,
            "imageData": None,
            "imageHeight": int(traced.size[0]),
            "imageWidth": int(traced.size[1]),
            "lesionseg": traced.note,
        }
    )
