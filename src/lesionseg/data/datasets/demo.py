"""Seeded pictures that look like dermoscopy. They exercise the pipeline and say nothing of skin."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from lesionseg.data.decode.images import encode
from lesionseg.data.decode.rle import Mask

COUNTS = {"train": 96, "val": 16, "test": 16}
_SIZES = ((192, 256), (240, 320), (216, 324))


def draw_dataset(folder: Path, seed: int) -> None:
    for number, (split, count) in enumerate(COUNTS.items()):
        for kind in ("images", "masks"):
            (folder / split / kind).mkdir(parents=True)
        for index in range(count):
            picture, mask = draw(np.random.default_rng((seed, number, index)))
            name = f"generated_{split}_{index:03}"
            (folder / split / "images" / f"{name}.jpg").write_bytes(
                encode(picture, "JPEG", quality=92)
            )
            (folder / split / "masks" / f"{name}_segmentation.png").write_bytes(
                encode(Image.fromarray(mask).convert("L"), "PNG")
            )


def draw(generator: np.random.Generator) -> tuple[Image.Image, Mask]:
    height, width = _SIZES[generator.integers(len(_SIZES))]
    y, x = np.ogrid[
        -0.5 : 0.5 : height * 1j, -0.5 * width / height : 0.5 * width / height : width * 1j
    ]

    def mottle(cells: int) -> NDArray[np.float32]:
        coarse = Image.fromarray(generator.normal(size=(cells, cells)).astype(np.float32))
        return np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))

    across, down = x - generator.uniform(-0.15, 0.15), y - generator.uniform(-0.1, 0.1)
    angle = np.arctan2(down, across)
    lobes = sum(
        generator.uniform(0, 0.25 / k) * np.cos(k * angle + generator.uniform(0, 7))
        for k in range(2, 8)
    )
    depth = generator.uniform(0.12, 0.33) * (1 + lobes) - np.hypot(across, down)
    cover = (1 + np.tanh(depth / generator.uniform(0.01, 0.05)))[..., None] / 2

    skin = np.array([225, 175, 155]) * generator.uniform(0.7, 1.05) + generator.normal(0, 7, 3)
    pigment = (
        np.array([0.6, 0.45, 0.4])
        * generator.uniform(0.5, 1.15)
        * (1 + 0.15 * mottle(12))[..., None]
    )
    texture = 1 + 0.02 * mottle(6) + 0.025 * mottle(48)
    vignette = 1 / (1 + (np.hypot(x, y) / generator.uniform(0.68, 1.1)) ** 14)
    colours = skin * (1 - cover + cover * pigment) * (texture * vignette)[..., None]
    picture = Image.fromarray(colours.clip(0, 255).astype(np.uint8))

    pen, along = ImageDraw.Draw(picture), np.linspace(0, 1, 24)[:, None]
    for _ in range(generator.integers(9)):
        start, bend, end = generator.uniform(-0.2, 1.2, (3, 2)) * (width, height)
        hair = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        pen.line(hair.ravel().tolist(), fill=(55, 40, 32))
    return picture.filter(ImageFilter.GaussianBlur(0.5)), depth > 0
