"""The stamp in each mask that we write, which says where it came from wherever it is copied."""

import json
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Literal

import deflate
import numpy as np

from lesionseg.data.decode import rle_png
from lesionseg.data.decode.images import in_flight, open_upright
from lesionseg.data.decode.rle import RLE
from lesionseg.errors import UserError

# `predicted` is a model's outline that no person has accepted or changed.
Status = Literal["predicted", "accepted", "corrected"]

# In each mask and overlay. It is all that version 0.1.0 wrote.
MARK = b"Software\0lesionseg"
_MARKED = rle_png.chunk(b"tEXt", MARK)
_KEY = b"lesionseg\0"


@dataclass(frozen=True)
class Stamp:
    status: Status
    outline: str  # its hash. An editor may keep the stamp and change the pixels.
    photograph: str  # its checksum
    pixels: str  # the checksum of the rest of the file, which spares decoding it


def checksum(content: bytes) -> str:
    """Tells apart files of one name. SHA-256 would add a tenth to the time of predicting."""
    return f"{len(content):x}-{deflate.crc32(content):08x}"


def stamped_png(outline: RLE, status: Status = "predicted", photograph: str = "") -> bytes:
    """An 8-bit PNG of 0 and 255, as ISIC's masks are."""
    pixels = rle_png.pixels(outline)
    stamp = json.dumps(asdict(Stamp(status, outline.hash, photograph, checksum(pixels))))
    text = rle_png.chunk(b"tEXt", _KEY + stamp.encode())
    return rle_png.header(outline.size) + _MARKED + text + pixels


def read_stamp(content: bytes) -> Stamp | None:
    start = content.find(b"tEXt" + _KEY) if content.startswith(rle_png.SIGNATURE) else -1
    if start < 0:
        return None
    stop = start + 4 + int.from_bytes(content[start - 4 : start])
    try:
        return Stamp(**json.loads(content[start + 4 + len(_KEY) : stop]))
    except (ValueError, TypeError):
        return None


def status_of(content: bytes) -> Status | None:
    """What a mask's file says of itself. None is for one that did not begin as our prediction."""
    if stamp := read_stamp(content):
        same = _intact_pixels(content) or hash_of(content) == stamp.outline
        return stamp.status if same else "corrected"
    if content.startswith(rle_png.SIGNATURE) and _MARKED in content:
        return "predicted" if _is_as_released(content) else "corrected"
    return None


def is_overlay(content: bytes) -> bool:
    """Whether this is a picture that `predict --overlays` drew. Its first kilobyte is enough."""
    return content.startswith(b"\xff\xd8") and MARK in content[:1024]


def read_outline(content: bytes, name: str) -> RLE:
    """A mask that began as ours, so that its lesion is bright on black, in any editor's paint."""
    with in_flight(content, name) as size:
        if chunks := _intact_pixels(content):
            with suppress(deflate.DeflateError):
                return rle_png.outline_of(chunks, size)
        image, _ = open_upright(content, name)
        if image.mode in ("1", "L") or image.mode.startswith(("I", "F")):
            levels = np.asarray(image)
        else:
            red, green, blue, alpha = map(np.asarray, image.convert("RGBA").split())
            levels = np.minimum(np.maximum(np.maximum(red, green), blue), alpha)
        return RLE.of(levels > levels.max() // 2)


def hash_of(content: bytes) -> str | None:
    """The hash of a mask's outline, unless the file is damaged."""
    try:
        return read_outline(content, "the mask").hash
    except UserError:
        return None


def _intact_pixels(content: bytes) -> bytes:
    """The end of a file, if it is just as we wrote it."""
    stamp, rest = read_stamp(content), content[content.find(b"IDAT") - 4 :]
    return rest if stamp and stamp.pixels == checksum(rest) else b""


def _is_as_released(content: bytes) -> bool:
    """Version 0.1.0 kept no hash, but editors lay out and filter a PNG otherwise than it did."""
    size = int.from_bytes(content[20:24]), int.from_bytes(content[16:20])
    opening = rle_png.header(size) + _MARKED
    stream = content[len(opening) + 8 : -16]
    whole = opening + rle_png.chunk(b"IDAT", stream) + rle_png.chunk(b"IEND", b"")
    if content != whole or not stream.startswith(b"\x78\x01"):
        return False
    try:
        rows = zlib.decompressobj().decompress(stream, min(size[0] * (size[1] + 1), 1 << 27))
    except zlib.error:
        return False
    return not any(rows[:: size[1] + 1])
