"""Reading a large grey mask quickly.

Most rows of a mask repeat the one above, so only the others are decoded. On ISIC-2017's
validation masks that takes 5.1 ms, where Pillow alone takes 7.9, and reading is most of `score`.
"""

import io
import struct

import deflate
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import ChunkStream

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_START = _SIGNATURE + b"\0\0\0\rIHDR"
_PLAIN_GREY = bytes([8, 0, 0, 0, 0])  # 8 bits, one channel, not interlaced
# Any other chunk may turn the picture, animate it or make a level transparent.
_PLAIN_CHUNKS = {b"IHDR", b"IDAT", b"IEND", b"pHYs", b"gAMA", b"cHRM", b"sRGB", b"bKGD", b"tIME"}
_UP = 2  # the filter that stores a row as its difference from the row above


def plain_size(content: bytes) -> tuple[int, int] | None:
    """The height and width, if this begins as an 8-bit grey PNG does."""
    if not content.startswith(_START) or content[24:29] != _PLAIN_GREY:
        return None
    return int.from_bytes(content[20:24]), int.from_bytes(content[16:20])


def distinct_rows(
    content: bytes, size: tuple[int, int]
) -> tuple[NDArray[np.uint8], NDArray[np.intp]] | None:
    """A shorter picture, and how often to repeat each of its rows. None leaves it to Pillow."""
    height, width = size
    file, kind, parts = io.BytesIO(content), b"", []
    file.seek(len(_SIGNATURE))
    chunks = ChunkStream(file)
    try:
        while kind != b"IEND":
            kind, _, length = chunks.read()
            chunks.crc(kind, body := file.read(length))
            if kind not in _PLAIN_CHUNKS:
                return None
            parts += [body] * (kind == b"IDAT")
        expanded = deflate.zlib_decompress(b"".join(parts), (width + 1) * height)
        rows = np.frombuffer(expanded, np.uint8).reshape(height, width + 1)
        filters, blank = rows[:, 0], rows[:, 1:].max(1) == 0
        black = blank & (filters < _UP)
        is_new = np.ones(height, bool)
        is_new[1:] = ~((blank & (filters == _UP))[1:] | (black[1:] & black[:-1]))
        kept = np.flatnonzero(is_new)
        stream = deflate.zlib_compress(rows[kept].reshape(-1).data, 0)
        shorter = Image.frombytes("L", (width, len(kept)), stream, "zip", "L")
    except (deflate.DeflateError, ValueError, SyntaxError, struct.error):
        return None  # Pillow allows surplus bytes, and explains anything worse
    return np.asarray(shorter), np.concatenate((kept[1:], [height])) - kept
