"""The one decoder of photographs, and the one way to resize them."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
from PIL.TiffImagePlugin import TiffImageFile

from lesionseg.data.decode.memory import BUDGET, reserve
from lesionseg.errors import UserError

Pixels = NDArray[np.uint8]
Size = tuple[int, int]  # height, width

# Bytes for each pixel: enough to enlarge a mask and write it.
_LEAST_COST = 6
MAX_PIXELS = BUDGET // _LEAST_COST  # a phone's 200-megapixel JPEG fits
MAX_FILE = 400_000_000  # bytes
MAX_SIDE = 65_535  # JPEG's own limit. Each row and column has a cost too.
# Pillow's other formats are not for photographs, and some start outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "JPEG2000", "AVIF", "HEIF")
# A JPEG is decoded at no less than this, so that its signature is the same for every input size.
_MIN_DECODED_SIDE = 256
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

pi_heif.register_heif_opener()
# Pillow warns at its limit and refuses at twice that.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def require_readable(size: int, name: str) -> None:
    """Call this before reading a file of `size` bytes, which is held whole."""
    if size > MAX_FILE:
        raise UserError(
            f"{name}: too large ({size / 1e6:,.0f} MB is over the limit of {MAX_FILE // 10**6} "
            "MB). Save it as a JPEG, or shrink it."
        )


@contextmanager
def in_flight(content: bytes, name: str, per_pixel: int = 0) -> Iterator[Size]:
    """Wait for room to decode this file and to enlarge a mask for it. Gives its stored size.

    Do all full-size work within the block. `per_pixel` is the bytes that this work needs, if that
    is more than decoding does. A picture that could never fit is refused from its header.
    """
    size, amount = measure(content, name, per_pixel)
    with reserve(amount):
        yield size


def measure(content: bytes, name: str, per_pixel: int = 0) -> tuple[Size, int]:
    """From the header alone: a picture's stored size, and the bytes that work on it takes."""
    with _explained(content, name):
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
    cost = max(per_pixel, _bytes_per_pixel(image, content))
    pixels, most = image.width * image.height, max(0, BUDGET - len(content)) // cost
    if pixels > most or max(image.size) > MAX_SIDE:
        raise UserError(
            f"{name}: too large ({image.width}x{image.height} is over the limit for such a "
            f"{image.format} file, of {most:,} pixels and {MAX_SIDE:,} a side). Shrink it."
        )
    return (image.height, image.width), pixels * cost + len(content)


def _bytes_per_pixel(image: Image.Image, content: bytes) -> int:
    """The most that decoding takes, as benchmarks/memory.py measures it."""
    if image.format in ("JPEG", "MPO"):  # one in several scans is held whole, at any scale
        return max(_LEAST_COST, 2 * len(image.getbands()))
    if image.format in ("WEBP", "AVIF", "HEIF", "JPEG2000") or _is_deep(image, content):
        return 24
    return _LEAST_COST if image.mode in ("1", "L") and not image.has_transparency_data else 14


@contextmanager
def _explained(content: bytes, name: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        cause = f"too large (over the limit of {MAX_PIXELS:,} pixels)"
        raise UserError(f"{name}: {cause}. Shrink it.") from None
    except UnidentifiedImageError:
        if content.startswith(b"version https://git-lfs"):
            cause = "a Git LFS pointer, not the picture. Run `git lfs pull`"
            raise UserError(f"{name}: {cause}.") from None
        cause = "not an image" if content else "the file is empty"
        raise UserError(f"{name}: {cause}. Replace it with a JPEG, PNG or TIFF.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError) as error:
        raise UserError(f"{name}: damaged or cut short ({error}). Copy it again.") from None


def open_upright(
    content: bytes, name: str, min_side: int | None = None, *, as_stored: bool = False
) -> tuple[Image.Image, Size]:
    """Decode a file and turn it as a viewer would. Also returns its full size.

    With `min_side`, a JPEG is decoded at a reduced scale, which is several times faster.
    `as_stored` ignores the EXIF orientation, and `info["orientation"]` is the one applied.
    Call this within `in_flight`.
    """
    with _explained(content, name):
        if content.startswith(b"\x89PNG"):  # loading alone ignores the pixels' checksums
            Image.open(io.BytesIO(content), formats=["PNG"]).verify()
        image: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
        _require_one_picture(image, name)
        width, height = image.size
        if min_side:
            image.draft(None, (min_side, min_side))
        # The TIFF decoder turns the picture itself, and drops the tag.
        turned = _orientation(image) if image.format == "TIFF" else 1
        image.load()
        # ImageOps.exif_transpose would also rewrite the other tags, and fails on some cameras'.
        orientation = {6: 8, 8: 6}.get(turned, turned) if as_stored else _orientation(image)
        kind, applied = image.format, 1 if as_stored else max(turned, orientation)
        if image.mode in ("RGB", "RGBA") and _is_deep(image, content):
            image = _with_low_bits(image, content)
        if orientation in TURNS:
            image = image.transpose(TURNS[orientation])
        image.format, image.info["orientation"] = kind, applied
    return image, (width, height) if orientation >= 5 else (height, width)


def _orientation(image: Image.Image) -> int:
    tag = image.getexif().get(ExifTags.Base.Orientation)
    return int(tag or 1) if tag in TURNS else 1


def _is_deep(image: Image.Image, content: bytes) -> bool:
    """Whether the file has more than 8 bits in a channel."""
    if isinstance(image, TiffImageFile):
        return max(image.tag_v2.get(ExifTags.Base.BitsPerSample, [1])) > 8
    return content[24] > 8 if image.format == "PNG" else image.mode.startswith(("I", "F"))


def _with_low_bits(image: Image.Image, content: bytes) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour, where a 12-bit camera has put almost nothing."""
    import cv2  # few files need it

    if any(any(band.histogram()[64:]) for band in image.split()[:3]):
        return image
    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if values is None or values.shape[:2] != image.size[::-1] or values.ndim != 3:
        raise ValueError("its 16-bit colour cannot be read")
    colour = _eight_bit(values[..., 2::-1])
    if values.shape[2] == 4:
        colour.putalpha(_eight_bit(values[..., 3]))
    colour.info = {"icc_profile": image.info.get("icc_profile")}
    return colour


def _require_one_picture(image: Image.Image, name: str) -> None:
    # In these, the other frames are previews and depth maps, and the main one opens first.
    if image.format in ("MPO", "HEIF") or not getattr(image, "is_animated", False):
        return
    size = image.size
    image.seek(1)
    if image.width >= size[0] and image.height >= size[1]:  # a smaller page is a thumbnail
        raise UserError(f"{name}: holds several pages or frames. Save one picture per file.")
    image.seek(0)


def read_photograph(
    content: bytes, name: str, size: Size, *, as_stored: bool = False
) -> tuple[Image.Image, Size]:
    """An sRGB picture that is large enough to resize to `size`, and the photograph's full size."""
    side = max(*size, _MIN_DECODED_SIDE)
    with in_flight(content, name):
        image, full_size = open_upright(content, name, side, as_stored=as_stored)
        profile, orientation = image.info.get("icc_profile"), image.info["orientation"]
        if image.mode.startswith(("I", "F")):
            image = _eight_bit(np.asarray(image))
        if image.has_transparency_data:
            image = image.convert("RGBA")
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
        if image.mode not in ("RGB", "CMYK", "L"):
            image = image.convert("RGB")
        # The picture outlives its share of the budget, so it must be small.
        if (factor := math.isqrt(image.width * image.height // max(2**21, 4 * side**2))) > 1:
            image = image.reduce(factor)
    if profile and (transform := _to_srgb(profile, image.mode)):
        # Colour management is slow, and needs no more pixels than resizing will use.
        image = transform.apply(image.reduce(max(1, min(image.size) // (2 * side))))
    image = image if image.mode == "RGB" else image.convert("RGB")
    image.info["orientation"] = orientation
    return image, full_size


def _eight_bit(values: NDArray[Any]) -> Image.Image:
    """Scale deep levels, which Pillow's own conversion would clip to white.

    Files do not say how many of their 16 bits a camera used. Lit skin is above a quarter of white,
    so it is the fewest that hold the brightest value.
    """
    brightest = values.max()
    whites = [1] * (values.dtype.kind == "f") + [2**bits - 1 for bits in (8, 10, 12, 14)]
    white = next((white for white in whites if brightest <= white), 65535)
    scaled = np.empty(values.shape, np.uint8)
    for row, levels in zip(scaled, values, strict=True):  # all at once takes 12 bytes a value
        row[:] = (levels * (255 / white)).round().clip(0, 255)
    return Image.fromarray(scaled)


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if ImageCms.getProfileDescription(source).startswith("sRGB"):
            return None
        target = ImageCms.createProfile("sRGB")
        # Without its one-pixel cache, a transform can be shared between threads.
        return ImageCms.buildTransform(source, target, mode, "RGB", flags=ImageCms.Flags.NOCACHE)
    except (OSError, ImageCms.PyCMSError):
        return None  # viewers also ignore a profile that does not fit its picture


def encode(picture: Image.Image, kind: str, **options: object) -> bytes:
    """To be written by Python. Pillow does not notice when a full disk cuts its own write short."""
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def resize(picture: Image.Image, size: Size) -> Pixels:
    """The pixels that a network is given: height x width x 3."""
    return np.asarray(picture.resize(size[::-1], Image.Resampling.BILINEAR, reducing_gap=3))
