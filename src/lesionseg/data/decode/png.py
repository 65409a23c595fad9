"""What Pillow does not do for a PNG: check its pixels, and be quick on masks."""

import struct
from collections.abc import Iterator
from typing import Any

import deflate
import numpy as np
from numpy.typing import NDArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_START = _SIGNATURE + b"\0\0\0\rIHDR"
_PLAIN_GREY = bytes([8, 0, 0, 0, 0])  # 8 bits, one channel, not interlaced
# Any other chunk may turn the picture, animate it or make a level transparent.
_PLAIN_CHUNKS = {b"IHDR", b"IDAT", b"IEND", b"pHYs", b"gAMA", b"cHRM", b"sRGB", b"bKGD", b"tIME"}
_UP = 2  # the filter that stores a row as its difference from the row above


def check_pixels(content: bytes) -> None:
    """Raises ValueError for a PNG whose pixels are damaged. Other formats pass."""
    if content.startswith(_START):
        verdicts = [sound for kind, _, sound in _chunks(content) if kind == b"IDAT"]
        if not verdicts:
            raise ValueError("it holds no pixels")
        if not all(verdicts):
            raise ValueError("its pixels do not match their checksum")


def without_repeated_rows(content: bytes, max_pixels: int) -> tuple[bytes, NDArray[np.intp] | None]:
    """A shorter picture, and how often to repeat each of its rows, if `content` is a plain mask.

    Pillow takes as long over a mask's blank rows as over its photograph.
    """
    if not content.startswith(_START) or content[24:29] != _PLAIN_GREY:
        return content, None
    width, height = struct.unpack_from(">II", content, 16)
    chunks = list(_chunks(content))
    if not 0 < width * height <= max_pixels or not all(
        sound and kind in _PLAIN_CHUNKS for kind, _, sound in chunks
    ):
        return content, None
    compressed = b"".join(body for kind, body, _ in chunks if kind == b"IDAT")
    try:
        expanded = deflate.zlib_decompress(compressed, (width + 1) * height)
        rows = np.frombuffer(expanded, np.uint8).reshape(height, width + 1)
    except (deflate.DeflateError, ValueError):
        return content, None  # Pillow allows surplus bytes, and explains anything worse

    filters, blank = rows[:, 0], rows[:, 1:].max(1) == 0
    black = blank & (filters < _UP)
    repeats_above = (blank & (filters == _UP))[1:] | (black[1:] & black[:-1])
    kept = np.flatnonzero(np.insert(~repeats_above, 0, True))
    return grey_png(rows[kept], level=0), np.diff(kept, append=height)


def grey_png(rows: NDArray[np.uint8], level: int, text: bytes = b"") -> bytes:
    """An 8-bit grey PNG of rows that each start with their filter's number."""
    chunks: dict[bytes, Any] = {
        b"IHDR": struct.pack(">II", rows.shape[1] - 1, len(rows)) + _PLAIN_GREY,
        **({b"tEXt": text} if text else {}),
        b"IDAT": deflate.zlib_compress(rows.reshape(-1).data, level),
        b"IEND": b"",
    }
    parts = [_SIGNATURE]
    for kind, body in chunks.items():
        checksum = deflate.crc32(body, deflate.crc32(kind))
        parts += [len(body).to_bytes(4), kind, body, checksum.to_bytes(4)]
    return b"".join(parts)


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview, bool]]:
    """Each chunk's kind and body, and whether they match their checksum."""
    start, view = len(_SIGNATURE), memoryview(content)
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        stop = start + 8 + length
        sound = deflate.crc32(view[start + 4 : stop]).to_bytes(4) == content[stop : stop + 4]
        yield kind, view[start + 8 : stop], sound
        start = stop + 4
