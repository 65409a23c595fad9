"""Outlines drawn on photographs, and sheets of them."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from lesionseg.data.decode.images import encode

# Apart from each other, and from skin, for every kind of colour vision.
TRUTH_COLOUR, PREDICTED_COLOUR = (255, 235, 0), (0, 110, 255)
LEGEND = "yellow: true outline, blue: predicted"
_TILE_WIDTH, _LINE, _GAP = 256, 18, 6


def overlay(
    pixels: NDArray[np.uint8], truth: NDArray[np.bool_], predicted: NDArray[np.bool_]
) -> Image.Image:
    picture = np.array(tile(pixels))
    draw_outline(picture, truth, TRUTH_COLOUR)
    draw_outline(picture, predicted, PREDICTED_COLOUR)
    return Image.fromarray(picture)


def draw_outline(
    picture: NDArray[np.uint8], mask: NDArray[np.bool_], colour: tuple[int, int, int]
) -> None:
    """The mask may be of another size than the picture."""
    scaled = cv2.resize(mask.view(np.uint8) * np.uint8(255), picture.shape[1::-1]) > 127
    edge = cv2.morphologyEx(scaled.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    picture[edge > 0] = colour


def tile(pixels: NDArray[np.uint8]) -> Image.Image:
    height, width, _ = pixels.shape
    return Image.fromarray(pixels).resize((_TILE_WIDTH, _TILE_WIDTH * height // width))


def save_sheet(
    path: Path, title: str, tiles: Sequence[tuple[Image.Image, str]], columns: int = 4
) -> None:
    """A grid of captioned tiles under a title."""
    cell_width = _TILE_WIDTH + _GAP
    cell_height = max((picture.height for picture, _ in tiles), default=0) + _LINE + _GAP
    rows, top = -(-len(tiles) // columns), 2 * _LINE
    sheet = Image.new("RGB", (columns * cell_width + _GAP, top + rows * cell_height), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    pen.text((_GAP, _GAP), title, "black", font)
    for index, (picture, caption) in enumerate(tiles):
        left, upper = _GAP + index % columns * cell_width, top + index // columns * cell_height
        sheet.paste(picture, (left, upper))
        pen.text((left, upper + picture.height + 1), caption[:38], "black", font)
    path.write_bytes(encode(sheet, "JPEG", quality=90))
