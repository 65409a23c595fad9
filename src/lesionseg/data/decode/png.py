"""Reading a large grey mask quickly.

At 10 megapixels this takes 15 ms, where OpenCV takes 31 and Pillow 41. That is most of `score`.
"""

import io
import struct

import deflate
import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import ChunkStream, putchunk

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_START = _SIGNATURE + b"\0\0\0\rIHDR"
_PLAIN_GREY = bytes([8, 0, 0, 0, 0])  # 8 bits, one channel, not interlaced
# Any other chunk may turn the picture, animate it or make a level transparent.
_PLAIN_CHUNKS = {b"IHDR", b"IDAT", b"IEND", b"pHYs", b"gAMA", b"cHRM", b"sRGB", b"bKGD", b"tIME"}
_UP = 2  # the filter that stores a row as its difference from the row above


def without_repeated_rows(content: bytes, max_pixels: int) -> tuple[bytes, NDArray[np.intp] | None]:
    """A shorter picture, and how often to repeat each of its rows, if `content` is a plain mask."""
    if not content.startswith(_START) or content[24:29] != _PLAIN_GREY:
        return content, None
    width, height = struct.unpack_from(">II", content, 16)
    if not 0 < width * height <= max_pixels:
        return content, None
    file, kind, parts = io.BytesIO(content), b"", []
    file.seek(len(_SIGNATURE))
    chunks = ChunkStream(file)
    try:
        while kind != b"IEND":
            kind, _, length = chunks.read()
            chunks.crc(kind, body := file.read(length))
            if kind not in _PLAIN_CHUNKS:
                return content, None
            parts += [body] * (kind == b"IDAT")
        expanded = deflate.zlib_decompress(b"".join(parts), (width + 1) * height)
        rows = np.frombuffer(expanded, np.uint8).reshape(height, width + 1)
    except (deflate.DeflateError, ValueError, SyntaxError, struct.error):
        return content, None  # Pillow allows surplus bytes, and explains anything worse

    filters, blank = rows[:, 0], rows[:, 1:].max(1) == 0
    black = blank & (filters < _UP)
    repeats_above = (blank & (filters == _UP))[1:] | (black[1:] & black[:-1])
    kept = np.flatnonzero(np.insert(~repeats_above, 0, True))
    return grey_png(rows[kept], level=0), np.diff(kept, append=height)


def grey_png(rows: NDArray[np.uint8], level: int) -> bytes:
    """An 8-bit grey PNG of rows that each start with their filter's number."""
    file = io.BytesIO()
    file.write(_SIGNATURE)
    putchunk(file, b"IHDR", struct.pack(">II", rows.shape[1] - 1, len(rows)), _PLAIN_GREY)
    putchunk(file, b"IDAT", bytes(deflate.zlib_compress(rows.reshape(-1).data, level)))
    putchunk(file, b"IEND")
    return file.getvalue()
