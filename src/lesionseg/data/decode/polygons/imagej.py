"""ImageJ: a .roi file for each shape, or a zip of them from the ROI Manager."""

import io
import zipfile
from functools import partial
from typing import Any

import numpy as np

from lesionseg.data.decode.polygons import shapes
from lesionseg.data.decode.polygons.shapes import Drawing, Format, Shape
from lesionseg.data.decode.regions import Points
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import is_litter
from lesionseg.errors import UserError

# It turns a photograph only where the EXIF Reader plugin is installed.
FORMAT = Format("ImageJ ROI", applies_exif=False)
_LARGEST_SET = 20_000_000  # bytes, zipped or not


def is_roi_set(file: Entry) -> bool:
    return bool(members(file))


def members(file: Entry) -> list[Entry]:
    """The ROIs in a zip that holds nothing else, as if it were a folder."""
    if file.path.suffix.lower() != ".zip" or file.size > _LARGEST_SET:
        return []
    try:
        archive = zipfile.ZipFile(io.BytesIO(file.read()))
    except (UserError, zipfile.BadZipFile):
        return []
    found = [
        Entry(file.path.with_suffix("") / name, info.file_size, partial(archive.read, info))
        for info in archive.infolist()
        if (name := info.filename.rpartition("/")[2]) and not is_litter(name)
    ]
    only_rois = all(member.path.suffix.lower() == ".roi" for member in found)
    return found if only_rois and sum(member.size for member in found) <= _LARGEST_SET else []


def read(file: Entry, name: str) -> Drawing:
    """`name` is what the file's own name says besides which photograph it is of."""
    from roifile import ImagejRoi

    roi = ImagejRoi.frombytes(shapes.content_of(file))
    label = f"group {roi.group}" if roi.group else shapes.class_in(name)
    try:
        return Drawing(file, FORMAT, [_shape(roi, label)])
    except NotImplementedError:
        raise UserError(
            f"{file.path}: a composite selection with curves. In ImageJ, save it as a picture "
            "with Edit > Selection > Create Mask."
        ) from None


def _shape(roi: Any, label: str) -> Shape:
    rings = [shapes.as_points(ring) for ring in roi.coordinates(multi=True)]
    if roi.subtype.name in ("TEXT", "ARROW", "IMAGE"):
        return Shape(label, "line")
    if roi.composite:
        return shapes.polygon(label, rings)
    if "SPLINE_FIT" in [option.name for option in roi.options] and len(rings[0]) > 2:
        rings = [_spline(rings[0])] if roi.roitype.name != "POLYLINE" else rings
    match roi.roitype.name:
        case "POLYGON" | "FREEHAND" | "TRACED":
            return shapes.polygon(label, rings)
        case "OVAL":
            corner = np.array([roi.xd, roi.yd] if roi.subpixelrect else [roi.left, roi.top])
            sides = roi.right - roi.left, roi.bottom - roi.top
            radii = np.array((roi.widthd, roi.heightd) if roi.subpixelrect else sides) / 2
            return shapes.ellipse(label, shapes.as_points(corner + radii), shapes.as_points(radii))
        case "RECT":
            return shapes.box(label, rings[0])
        case "FREELINE" | "POLYLINE":
            return shapes.line(label, rings[0])
    return Shape(label, "line")


def _spline(knots: Points) -> Points:
    """The file has only the knots. ImageJ spaces them by the root of their distance."""
    from scipy.interpolate import CubicSpline

    closed = np.vstack([knots, knots[:1]])
    gaps = np.sqrt(np.hypot(*np.diff(closed, axis=0).T)).clip(0.001)
    along = np.append(0, gaps.cumsum())
    samples = np.linspace(0, along[-1], max(360, 4 * len(knots)), endpoint=False)
    return CubicSpline(along, closed, bc_type="periodic")(samples)
