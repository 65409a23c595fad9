"""Annotation tools' exports, made in memory."""

import io
import json
from pathlib import PurePosixPath

import numpy as np
import roifile
from PIL import Image, ImageOps

from lesionseg.data.decode import polygons
from lesionseg.data.decode.images import encode
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import is_image
from lesionseg.errors import Problems

SIZE = HEIGHT, WIDTH = 60, 90
PHOTOGRAPH = encode(Image.new("RGB", (WIDTH, HEIGHT), "tan"), "JPEG")
LESION = [[8, 6], [30, 3], [41, 20], [27, 33], [6, 25]]
OTHER = [[60, 40], [80, 38], [72, 55]]


def entries(files):
    def entry(name, value):
        text = value if isinstance(value, bytes | str) else json.dumps(value)
        content = text.encode() if isinstance(text, str) else text
        return Entry(PurePosixPath(name), len(content), lambda: content)

    return [entry(*file) for file in files.items()]


def outlines(files, lesion=(), exif=None):
    """By photograph, with None for a file whose photograph is missing."""
    listed, problems, read = entries(files), [], {}
    found = polygons.find(listed, [one for one in listed if is_image(one.path)], lesion, problems)
    if problems:
        raise Problems("the export", problems)
    for annotated in found:
        if annotated.image is None:
            read[annotated.image_name] = None
            continue
        content = annotated.image.read()
        size = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).size[::-1]
        read[str(annotated.image.path)] = annotated.outline(content, size, exif)
    return read


def mask_of(files, lesion=(), exif=None):
    return outlines({"a.jpg": PHOTOGRAPH} | files, lesion, exif)["a.jpg"].mask.mask()


def jaccard(one, other):
    return (one & other).sum() / (one | other).sum()


def inside(*rings, size=SIZE):
    """The pixels whose centres are in any of the rings, by matplotlib."""
    from matplotlib.path import Path

    centres = np.argwhere(np.ones(size))[:, ::-1] + (0.5 - 1e-7, 0.5 + 1e-9)
    found = [Path(ring).contains_points(centres) for ring in rings]
    return np.any(found, axis=0).reshape(size)


def coco_file(images, size=SIZE):
    """`images` has the class and the segmentation of each shape, by file name."""
    classes = sorted({label for shapes in images.values() for label, _ in shapes}) or ["lesion"]
    return {
        "categories": [{"id": at, "name": name} for at, name in enumerate([*classes, "unused"])],
        "images": [
            {"id": at, "file_name": name, "height": size[0], "width": size[1]}
            for at, name in enumerate(images)
        ],
        "annotations": [
            {"image_id": at, "category_id": classes.index(label), "segmentation": segmentation}
            for at, shapes in enumerate(images.values())
            for label, segmentation in shapes
        ],
    }


def labelme_file(*shapes, path="a.jpg", size=SIZE, **more):
    sizes = {"imageHeight": size[0], "imageWidth": size[1]}
    return {"shapes": shapes, "imagePath": path, "imageData": None, **sizes, **more}


def labelme_shape(points, kind="polygon", label="lesion", **more):
    return {"label": label, "points": points, "shape_type": kind, **more}


def feature(coordinates, kind="Polygon", **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def roi(points, **fields):
    shape = roifile.ImagejRoi.frompoints(points)
    for name, value in fields.items():
        setattr(shape, name, value)
    return shape.tobytes()


def _coco(shapes, size):
    flat = [(label, [np.ravel(points).tolist()]) for label, points in shapes]
    return {"export.json": coco_file({"a.jpg": flat}, size)}


def _labelme(shapes, size):
    drawn = [labelme_shape(points, label=label) for label, points in shapes]
    return {"a.json": labelme_file(*drawn, size=size)}


def _yolo(shapes, size):
    lines = [
        " ".join([str(at), *(f"{value:.6f}" for value in np.divide(points, size[::-1]).ravel())])
        for at, (_, points) in enumerate(shapes)
    ]
    names = json.dumps([label for label, _ in shapes])
    return {"labels/a.txt": "\n".join(lines), "data.yaml": f"names: {names}"}


def _geojson(shapes, size):
    drawn = [
        feature([[*points, points[0]]], classification={"name": label}) for label, points in shapes
    ]
    return {"a.geojson": {"type": "FeatureCollection", "features": drawn}}


def _imagej(shapes, size):
    return {f"a/{label}-{at}.roi": roi(points) for at, (label, points) in enumerate(shapes)}


# Each takes the class and the points of each shape on a.jpg, and that photograph's size.
FORMATS = {
    "COCO": _coco,
    "LabelMe": _labelme,
    "YOLO": _yolo,
    "GeoJSON": _geojson,
    "ImageJ": _imagej,
}
