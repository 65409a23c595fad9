"""What Pillow does not do for a PNG: check its pixels, and be quick on masks."""

import io
import struct
from collections.abc import Iterator

import deflate
import numpy as np
from numpy.typing import NDArray
from PIL.PngImagePlugin import putchunk

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_START = _SIGNATURE + b"\0\0\0\rIHDR"
_HEADER_END = 33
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
    file = io.BytesIO()
    file.write(_SIGNATURE)
    putchunk(file, b"IHDR", struct.pack(">II", rows.shape[1] - 1, len(rows)), _PLAIN_GREY)
    if text:
        putchunk(file, b"tEXt", text)
    putchunk(file, b"IDAT", bytes(deflate.zlib_compress(rows.reshape(-1).data, level)))
    putchunk(file, b"IEND")
    return file.getvalue()


def encode_mask(mask: NDArray[np.bool_], text: bytes = b"") -> bytes:
    """An 8-bit PNG of 0 and 255, as ISIC's masks are. `text` is a keyword, a zero and a value."""
    import cv2  # twice as fast as Pillow, with its filters off

    options = [cv2.IMWRITE_PNG_COMPRESSION, 1, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    options += [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    png = cv2.imencode(".png", mask.view(np.uint8) * np.uint8(255), options)[1].tobytes()
    chunk = io.BytesIO()
    if text:
        putchunk(chunk, b"tEXt", text)
    return png[:_HEADER_END] + chunk.getvalue() + png[_HEADER_END:]


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview, bool]]:
    """Each chunk's kind and body, and whether they match their checksum."""
    start, view = len(_SIGNATURE), memoryview(content)
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        stop = start + 8 + length
        sound = deflate.crc32(view[start + 4 : stop]).to_bytes(4) == content[stop : stop + 4]
        yield kind, view[start + 8 : stop], sound
        start = stop + 4
