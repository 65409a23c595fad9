"""Prediction beside decoding alone, a plain PyTorch script, and Res-CDD-Net.

Usage: predict.py BUNDLE FOLDER, where BUNDLE may be `starter` and FOLDER holds isic2017-originals.
"""

import shutil
import statistics
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from timing import LESIONSEG, timed
from torch.nn import functional as F

from lesionseg.api import Model
from lesionseg.inference.bundle import WEIGHTS, Bundle
from lesionseg.inference.predictor import Predictor
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.system.process import core_count

# How many of the largest originals a folder holds, and how many copies of each.
FOLDERS = ((39, 1), (39, 10), (1, 390))
PAPER_SIZE = (192, 256)
# The least that any program must do, on the same cores, from a new process as ours is.
DECODE = f"""
import pathlib
from concurrent.futures import ThreadPoolExecutor
from PIL import Image

def decode(file):
    with Image.open(file) as picture:
        picture.draft("RGB", (256, 256))
        picture.load()

list(ThreadPoolExecutor({core_count()}).map(decode, pathlib.Path("in").iterdir()))
"""


def median(work, repeat):
    return statistics.median(timeit.repeat(work, number=1, repeat=repeat))


def load_plain(bundle):
    config = ModelConfig(**bundle.manifest.model.model_dump())
    return segmenter.load(config, bundle.folder / WEIGHTS, bundle.manifest.flips)


@torch.inference_mode()
def plain_mask(model, size, file, out):
    image = Image.open(file).convert("RGB")
    pixels = np.array(image.resize(size[::-1], Image.Resampling.BILINEAR))
    logits = model(torch.from_numpy(pixels)[None])
    mask = F.interpolate(logits[None], image.size[::-1], mode="bilinear")[0, 0] > 0
    Image.fromarray(mask.numpy().astype(np.uint8) * 255).save(out / f"{file.stem}.png")


def plain_script(bundle, photographs, out):
    model = load_plain(bundle)
    for file in sorted(photographs.iterdir()):
        plain_mask(model, bundle.size, file, out)


def one_image(bundle):
    pixels = np.random.default_rng(0).integers(256, size=(*bundle.size, 3), dtype=np.uint8)
    runtime, model = Predictor(bundle).runtime, load_plain(bundle)
    ours = median(lambda: runtime(pixels), 50)
    with torch.inference_mode():
        plain = median(lambda: model(torch.from_numpy(pixels)[None]), 20)
    print(
        f"One image's inference at {bundle.size}: {1000 * ours:.1f} ms ({runtime.description}); "
        f"plain {1000 * plain:.1f} ms; {plain / ours:.1f}x"
    )
    # Time does not depend on the weights.
    papers = segmenter.build(ModelConfig(name="res-cdd-net")).eval()
    for size in dict.fromkeys([PAPER_SIZE, bundle.size]):
        batch = torch.randint(256, (1, *size, 3), dtype=torch.uint8)
        with torch.inference_mode():
            plain = median(partial(papers, batch), 9)
        print(f"  plain Res-CDD-Net at {size}: {1000 * plain:.1f} ms; {plain / ours:.1f}x")


def megapixels(file):
    with Image.open(file) as picture:
        return picture.width * picture.height / 1e6


def commands(bundle, originals, work):
    seconds = statistics.median(timed(work, *LESIONSEG, "--help")[0] for _ in range(3))
    print(f"--help: {seconds:.2f} s")
    predict = [*LESIONSEG, "predict", bundle.folder, "--out", "ours"]
    seconds = statistics.median(timed(work, *predict, originals[0])[0] for _ in range(3))
    print(f"A new process, one mask: {seconds:.2f} s")
    for count, copies in FOLDERS:
        shutil.rmtree(work / "in", ignore_errors=True)
        (work / "in").mkdir()
        for file in sorted(originals, key=megapixels)[-count:]:
            for copy in range(copies):
                (work / f"in/{file.stem}-{copy}.jpg").symlink_to(file)
        size = statistics.fmean(map(megapixels, (work / "in").iterdir()))
        runs = []
        for _ in range(3):
            shutil.rmtree(work / "ours")
            runs.append(
                (*timed(work, *predict, "in"), timed(work, sys.executable, "-c", DECODE)[0])
            )
        ours, peak, decoding = map(statistics.median, zip(*runs, strict=True))
        shutil.rmtree(work / "ours")
        extras, _ = timed(work, *predict, "in", "--csv", "--overlays", "--coco", "--labelme")
        plain, plain_peak = timed(work, sys.executable, __file__, bundle.folder, "in", ".")
        print(
            f"{copies * count} originals of {size:.1f} MP: {ours:.1f} s, {peak:.2f} GB; "
            f"plain {plain:.1f} s, {plain_peak:.2f} GB; {plain / ours:.1f}x\n"
            f"  decoding alone {decoding:.1f} s, so ours takes {ours / decoding:.2f} times that; "
            f"with tables, overlays and polygons {extras:.1f} s"
        )


if __name__ == "__main__":
    bundle = Model(sys.argv[1]).bundle.folder.resolve()
    folders = [Path(argument).resolve() for argument in sys.argv[2:]]
    if len(folders) == 2:
        plain_script(Bundle.open(bundle), *folders)
    else:
        with tempfile.TemporaryDirectory() as work:
            originals = sorted(folders[0].glob("isic2017-originals/*Data/*.jpg"))
            commands(Bundle.open(bundle), originals, Path(work))
        one_image(Bundle.open(bundle))
