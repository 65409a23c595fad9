"""Boundary scores, measurements and polygons, on real outlines, beside the usual library for each.

Usage: outlines.py FOLDER [COUNT], where FOLDER holds isic2017-validation-masks.
"""

import json
import sys
import time
from itertools import pairwise
from pathlib import Path, PurePosixPath

import cv2
import numpy as np
import torch
from PIL import Image
from pycocotools import mask as cocotools

from lesionseg.data.decode import polygons
from lesionseg.data.decode.images import encode
from lesionseg.data.decode.polygons import coco
from lesionseg.data.decode.polygons.tracing import trace
from lesionseg.data.decode.rle import RLE
from lesionseg.data.fetch.archives import Entry
from lesionseg.evaluation.measurements import measure
from lesionseg.evaluation.metrics import all_scores

# One of MONAI's networks, which it imports with everything else, uses what torch has dropped.
torch.jit.interface = lambda cls: cls
from monai.metrics import compute_average_surface_distance, compute_hausdorff_distance  # noqa: E402

SIZES = ((600, 450), (2016, 1512), (6748, 4499))  # HAM10000's, a usual one, and ISIC's largest
EXPORTS = (2_500, 25_000)


def milliseconds(work, items):
    work(items[0])  # imports are not timed
    start = time.perf_counter()
    for item in items:
        work(item)
    return 1000 * (time.perf_counter() - start) / len(items)


def monai_distances(pair):
    truth, found = (torch.from_numpy(mask)[None, None] for mask in pair)
    compute_hausdorff_distance(found, truth, True, percentile=95)
    compute_average_surface_distance(found, truth, True, symmetric=True)


def opencv_contours(mask):
    return cv2.findContours(mask.view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)


def read_export(content, names, photograph, size):
    files = [Entry(PurePosixPath(name), len(photograph), lambda: photograph) for name in names]
    export = Entry(PurePosixPath("coco.json"), len(content), lambda: content)
    return [one.outline(photograph, size) for one in polygons.find([export], files, (), [])]


def pycocotools_masks(content, size):
    for one in json.loads(content)["annotations"]:
        cocotools.decode(cocotools.frPyObjects(one["segmentation"], *size))


def export_of(traced, count):
    images = {f"{number}.jpg": traced[number % len(traced)] for number in range(count)}
    return json.dumps(coco.document(images)).encode(), list(images)


def compare(files, width, height, exports):
    size, photograph = (height, width), encode(Image.new("L", (width, height)), "JPEG")
    masks = [np.asarray(Image.open(file).resize((width, height), 0)) > 128 for file in files]
    runs = [RLE.of(mask) for mask in masks]
    contours = milliseconds(opencv_contours, masks)
    print(
        f"{width}x{height}, milliseconds an image:\n"
        f"  all scores {milliseconds(lambda pair: all_scores(*pair), [*pairwise(runs)]):.1f}; "
        f"MONAI's two distances {milliseconds(monai_distances, [*pairwise(masks)][:2]):.1f}\n"
        f"  measuring {milliseconds(measure, runs):.1f}, tracing {milliseconds(trace, runs):.1f}; "
        f"OpenCV's contours alone {contours:.1f}"
    )
    for count in exports:
        content, names = export_of([trace(mask) for mask in runs], count)
        start = time.perf_counter()
        read_export(content, names, photograph, size)
        middle = time.perf_counter()
        pycocotools_masks(content, size)
        ours, theirs = (
            1000 * took / count for took in np.diff([start, middle, time.perf_counter()])
        )
        print(
            f"  reading COCO of {count:,} images {ours:.2f}; pycocotools {theirs:.2f}", flush=True
        )


if __name__ == "__main__":
    count = int(sys.argv[2]) if sys.argv[2:] else 10
    files = sorted(Path(sys.argv[1], "isic2017-validation-masks").rglob("*.png"))[:count]
    for size in SIZES:
        compare(files, *size, EXPORTS if size == SIZES[0] and not sys.argv[2:] else [20 * count])
