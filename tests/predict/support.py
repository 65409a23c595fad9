"""Masks as other programs and the first release leave them."""

import io

import deflate
import numpy as np
from PIL import Image, PngImagePlugin

from lesionseg.data.decode import rle_png
from tests.support import encoded, files_below


def edited(content, change=True, **options):
    """As an editor saves a mask: one corner is painted over, and the PNG's text is kept."""
    picture, text = Image.open(io.BytesIO(content)), PngImagePlugin.PngInfo()
    for key, value in picture.text.items():
        text.add_text(key, value)
    pixels = np.array(picture)
    pixels[:5, :5] ^= np.uint8(255 * change)
    return encoded(Image.fromarray(pixels), **{"pnginfo": text} | options)


def released_png(mask):
    rows = np.pad(mask * np.uint8(255), [(0, 0), (1, 0)]).tobytes()
    chunks = {
        b"tEXt": b"Software\0lesionseg",
        b"IDAT": deflate.zlib_compress(rows, 1),
        b"IEND": b"",
    }
    parts = (rle_png.chunk(kind, bytes(body)) for kind, body in chunks.items())
    return rle_png.header(mask.shape) + b"".join(parts)


def mask_at(path):
    return np.asarray(Image.open(path)) > 0


def visible(folder):
    return {name: file for name, file in files_below(folder).items() if not name.startswith(".")}
