"""Reading a large grey mask quickly.

Most rows of a mask repeat the one above, and its margins are black, so only the rest is decoded.
On ISIC-2017's validation masks that takes under half of Pillow's time.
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
        shorter = _unfiltered(rows[kept])
    except (deflate.DeflateError, ValueError, SyntaxError, struct.error):
        return None  # Pillow allows surplus bytes, and explains anything worse
    return shorter, np.concatenate((kept[1:], [height])) - kept


def _unfiltered(rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Under any filter, zeros are black if all is black to their left. So margins need no work."""
    levels = np.zeros((len(rows), rows.shape[1] - 1), np.uint8)
    used = np.flatnonzero(rows[:, 1:].max(0))
    start, stop = (int(used[0]), int(used[-1]) + 2) if len(used) else (0, 1)
    for end in (stop, levels.shape[1]):
        part = np.concatenate((rows[:, :1], rows[:, 1 + start : 1 + end]), axis=1)
        stream = deflate.zlib_compress(part.reshape(-1).data, 0)
        picture = Image.frombytes("L", (part.shape[1] - 1, len(part)), stream, "zip", "L")
        levels[:, start:end] = np.asarray(picture)
        if end >= levels.shape[1] or not levels[:, end - 1].any():
            break
    return levels
