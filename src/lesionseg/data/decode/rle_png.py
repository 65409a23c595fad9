"""A PNG's pixels straight from a mask's run lengths.

A compressor would read every pixel, which takes a third as long as decoding the photograph.
This writes DEFLATE (RFC 1951) with one code, in which 258 more of the same byte are two zero
bits. The stream is then zeros, with a few bits to set for each run.
"""

import struct
import zlib
from functools import cache

import deflate
import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE, run_starts

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_LONGEST = 258
# Beside the one bit for the longest match, these symbols take six. 1 only completes the code.
_SYMBOLS = [0, 1, 255, *range(256, 285)]
_ADLER = 65521


def chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def header(size: tuple[int, int]) -> bytes:
    """The start of an 8-bit grey PNG."""
    return SIGNATURE + chunk(b"IHDR", struct.pack(">IIB4x", size[1], size[0], 8))


def pixels(outline: RLE) -> bytes:
    """The chunks that end it: 255 on the lesion, and 0 on the skin."""
    height, width = outline.size
    total, edges = height * (width + 1), outline.edges.astype(np.int64)
    # Each row starts with a 0, for no filter, which interrupts a run of lesion from the row above.
    rows = np.arange(1, height)
    breaks = rows[np.searchsorted(edges, rows * width) % 2 == 1] * (width + 1)
    turns = np.sort(np.concatenate([[0, total], edges + edges // width + 1, breaks, breaks + 1]))
    lengths = np.diff(turns)
    present = np.flatnonzero(lengths)
    starts, lengths, lesion = turns[present], lengths[present], present % 2

    opening, tokens, widths = _code()
    whole, rest = np.divmod(lengths - 1, _LONGEST)
    steps = widths[lesion, rest] + 2 * whole
    places = len(opening) + np.append(0, steps.cumsum())
    bits = np.append(tokens[lesion, rest], int(_symbol(256)[::-1], 2)) << (places % 16)
    # No two tokens share a bit, so adding them sets their bits.
    words = np.bincount(places // 16, bits & 0xFFFF, places[-1] // 16 + 3)
    words[1:] += np.bincount(places // 16, bits >> 16, len(words) - 1)
    stream = int.from_bytes(words.astype("<u2").tobytes(), "little") | int(opening[::-1], 2)

    on, after = lengths[lesion == 1], total - starts[lesion == 1]
    low = 1 + 255 * int(on.sum())
    high = total + 255 * int(((on * (2 * after - on + 1) // 2) % _ADLER).sum())
    body = stream.to_bytes(-(-(int(places[-1]) + 6) // 8), "little")
    checksum = struct.pack(">HH", high % _ADLER, low % _ADLER)
    return chunk(b"IDAT", b"\x78\x01" + body + checksum) + chunk(b"IEND", b"")


def outline_of(chunks: bytes, size: tuple[int, int]) -> RLE:
    """The reverse of `pixels`, in a fifth of Pillow's time."""
    height, width = size
    rows = deflate.zlib_decompress(chunks[8:-16], height * (width + 1))
    row, column = np.divmod(run_starts(np.frombuffer(rows, np.uint8)), width + 1)
    places, times = np.unique(row * width + np.maximum(column - 1, 0), return_counts=True)
    return RLE(size, places[times == 1].astype(np.uint32))


@cache
def _code() -> tuple[str, NDArray[np.int64], NDArray[np.int64]]:
    """The block's opening bits. For skin and lesion, the bits of 1 to 258 bytes, and how many."""
    # The last block, with a code of its own: 286 symbols, 2 distances, 18 lengths of lengths.
    opening = "1" + _number(2, 2) + _number(29, 5) + _number(1, 5) + _number(14, 4)
    order = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1)
    opening += "".join(_number({0: 1, 1: 2, 6: 2}.get(length, 0), 3) for length in order)
    opening += "".join("11" if symbol in _SYMBOLS else "0" for symbol in range(285)) + "10" * 3

    matches = [
        _symbol(257 + index) + _number(offset, extra) + "0"  # at a distance of one byte
        for index in range(28)
        for extra in [max(0, index // 4 - 1)]
        for offset in range(2**extra)
    ]
    runs = [
        [byte, byte * 2, byte * 3, *(byte + match for match in matches[: _LONGEST - 3])]
        for byte in (_symbol(0), _symbol(255))
    ]
    tokens = np.array([[int(bits[::-1], 2) for bits in run] for run in runs])
    return opening, tokens, np.array([[len(bits) for bits in run] for run in runs])


def _symbol(symbol: int) -> str:
    return f"{32 + _SYMBOLS.index(symbol):b}"


def _number(value: int, bits: int) -> str:
    return f"{value:0{bits}b}"[::-1][:bits]
