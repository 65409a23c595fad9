"""`lesionseg prepare` beside a plain Pillow loop, and its time and memory as the images multiply.

Usage: prepare.py FOLDER, where FOLDER holds isic2017-originals and isic2017-small.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from timing import LESIONSEG, timed

from lesionseg.data.datasets.demo import draw

COPIES_OF_ORIGINALS = 15


def prepare(study, **data):
    params = {"data": {"name": "custom", "source": "photos"} | data, "train": {"recipe": "paper"}}
    (study / "params.yaml").write_text(json.dumps(params))
    timed(study, *LESIONSEG, "download")
    return timed(study, *LESIONSEG, "prepare")


def originals(data, study):
    (study / "photos").mkdir()
    for mask in (data / "isic2017-originals").glob("*GroundTruth/*.png"):
        name = mask.stem.removesuffix("_segmentation")
        (image,) = mask.parents[1].glob(f"*Data/{name}.jpg")
        for copy in range(COPIES_OF_ORIGINALS):
            (study / f"photos/{name}-{copy}.jpg").symlink_to(image)
            (study / f"photos/{name}-{copy}_mask.png").symlink_to(mask)
    beside_pillow("full-size", list((study / "photos").iterdir()), *prepare(study))


def beside_pillow(kind, files, ours, peak):
    started = time.perf_counter()
    for file in files:
        method = Image.Resampling.NEAREST if file.suffix == ".png" else Image.Resampling.BILINEAR
        np.asarray(Image.open(file).resize((256, 192), method))
    plain = time.perf_counter() - started
    print(
        f"{len(files) // 2:,} {kind} pairs: {ours:.1f} s, {peak:.2f} GB; plain Pillow "
        f"{plain:.1f} s; {plain / ours:.2f}x",
        flush=True,
    )


def official_split(data, study):
    source = data / "isic2017-small"
    files = [*source.rglob("*.jpg"), *source.rglob("*.png")]
    beside_pillow("small ISIC-2017", files, *prepare(study, name="isic2017", source=str(source)))


def growth(_, study):
    """Distinct images: one of 100 generated lesions, under a texture of its own."""
    (study / "photos").mkdir()
    generator, made = np.random.default_rng(0), 0
    lesions = [draw(generator) for _ in range(100)]
    for number, (_, mask) in enumerate(lesions):
        Image.fromarray(mask).convert("L").save(study / f"{number}.png")
    for count in (2_500, 25_000):
        for number in range(made, made := count):
            picture = lesions[number % 100][0]
            texture = Image.fromarray(generator.integers(256, size=(40, 40), dtype=np.uint8))
            textured = Image.blend(picture, texture.resize(picture.size).convert("RGB"), 0.5)
            textured.save(study / f"photos/{number}.jpg")
            (study / f"photos/{number}_mask.png").symlink_to(study / f"{number % 100}.png")
        beside_pillow("small generated", list((study / "photos").iterdir()), *prepare(study))


if __name__ == "__main__":
    for benchmark in (originals, official_split, growth):
        with tempfile.TemporaryDirectory() as folder:
            benchmark(Path(sys.argv[1]).resolve(), Path(folder))
