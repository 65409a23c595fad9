"""COCO: one JSON file for many photographs, with polygons or run lengths."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from lesionseg.data.decode.images import Size
from lesionseg.data.decode.polygons import marks, raster
from lesionseg.data.decode.polygons.shapes import (
    UNCLASSIFIED,
    Drawing,
    Format,
    Part,
    Shape,
    as_points,
    box,
    polygon,
)
from lesionseg.data.decode.polygons.tracing import LABEL, Traced
from lesionseg.data.decode.rle import RLE
from lesionseg.data.fetch.archives import Entry

FORMAT = Format("COCO")


class _Image(Part):
    id: str
    file_name: str
    height: int | None = None
    width: int | None = None
    lesionseg: str = ""


class _Runs(Part):
    size: Size
    counts: list[int] | str


class _Annotation(Part):
    image_id: str
    category_id: str | None = None
    segmentation: list[list[float]] | _Runs | list[float] | None = None
    bbox: list[float] | None = None


class _Category(Part):
    id: str
    name: str


class _File(Part):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def recognises(value: Any) -> bool:
    """Exports also hold files of captions, keypoints and the like, which list the same images."""
    if not (isinstance(value, dict) and "images" in value):
        return False
    if not isinstance(annotations := value.get("annotations"), list):
        return False
    if not annotations:
        return bool(value.get("categories")) and "keypoints" not in str(value["categories"])
    return any(isinstance(one, dict) and {"segmentation", "bbox"} & {*one} for one in annotations)


def read(file: Entry, value: Any) -> list[Drawing]:
    coco = _File.model_validate(value)
    names = {category.id: category.name for category in coco.categories}
    shapes: dict[str, list[Shape]] = {image.id: [] for image in coco.images}
    if len(shapes) < len(coco.images):
        raise ValueError("two images have one id")
    for annotation in coco.annotations:
        if annotation.image_id not in shapes:
            raise ValueError(
                f"an annotation is of image {annotation.image_id}, which is not listed"
            )
        number = annotation.category_id or ""
        label = names.get(number) or number or UNCLASSIFIED
        shapes[annotation.image_id] += _shapes(annotation, label, number)
    return [
        Drawing(
            file,
            FORMAT,
            shapes[image.id],
            image.file_name,
            (image.height, image.width) if image.height and image.width else None,
            note=image.lesionseg,
        )
        for image in coco.images
    ]


def _shapes(annotation: _Annotation, label: str, number: str) -> list[Shape]:
    outline: Any = annotation.segmentation
    if isinstance(outline, _Runs):
        return [Shape(label, "area", pixels=partial(_decode, outline), number=number)]
    if outline and not isinstance(outline[0], list):
        outline = [outline]
    # An object's several polygons are its parts. COCO unites them, so none is a hole.
    if parts := [polygon(label, [as_points(part)], number) for part in outline or [] if part]:
        return parts
    if annotation.bbox:
        return [box(label, as_points(annotation.bbox).cumsum(0), number)]
    return [Shape(label, "line", number=number)]


def _decode(runs: _Runs, size: Size) -> RLE:
    """pycocotools would write past its buffer for damaged counts, and needs a compiler."""
    height, width = size
    if runs.size != size:
        raise ValueError(
            f"a mask is {runs.size[1]}x{runs.size[0]}, on an image of {width}x{height}"
        )
    counts = _uncompressed(runs.counts) if isinstance(runs.counts, str) else runs.counts
    if sum(counts) != height * width or min(counts) < 0:
        raise ValueError("a mask's run lengths do not add up to its size")
    # The runs go down each column in turn. Only the columns that hold some lesion are laid out.
    edges = np.cumsum(counts)[: len(counts) // 2 * 2]
    if not len(edges):
        return raster.union([], size)
    left, right = int(edges[0]) // height, -(-int(edges[-1]) // height)
    columns = RLE((right - left, height), (edges - left * height).astype(np.uint32)).mask()
    return raster.placed(columns.T, left, 0, size)


def _uncompressed(text: str) -> list[int]:
    """Signed numbers at five bits a character. From the fourth, each adds to the last but one."""
    counts: list[int] = []
    value = bits = 0
    for character in text:
        code = ord(character) - 48
        if not 0 <= code < 64 or bits > 35:
            raise ValueError("a mask's compressed run lengths are damaged")
        value, bits = value | (code & 31) << bits, bits + 5
        if code < 32:
            signed = value - (1 << bits if code & 16 else 0)
            counts.append(signed + (counts[-2] if len(counts) > 2 else 0))
            value = bits = 0
    return counts


def document(images: Mapping[str, Traced]) -> dict[str, Any]:
    """A COCO file of these photographs, by file name."""
    listed: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, (name, traced) in enumerate(images.items(), start=1):
        size = dict(zip(("height", "width"), map(int, traced.size), strict=True))
        listed.append({"id": number, "file_name": name, **size, "lesionseg": traced.note})
        for points, area in zip(traced.around_pixels, traced.areas, strict=True):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": 1,
                    "iscrowd": 0,
                    "area": area,
                    "bbox": np.append(points.min(0), np.ptp(points, axis=0)).round(2).tolist(),
                    "segmentation": [points.ravel().tolist()],
                }
            )
    return marks.sealed(
        {
            "info": {"description": "Outlines from lesionseg"},
            "licenses": [],
            "categories": [{"id": 1, "name": LABEL, "supercategory": ""}],
            "images": listed,
            "annotations": annotations,
        }
    )
