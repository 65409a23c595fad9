"""The one decoder of photographs, and the one way to resize them."""

import io
import warnings
from functools import lru_cache

import numpy as np
import pi_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from lesionseg.data.decode.png import check_pixels
from lesionseg.errors import UserError

Pixels = NDArray[np.uint8]
Size = tuple[int, int]  # height, width

MAX_PIXELS = 300_000_000
# Pillow's other formats are not for photographs, and some start outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "JPEG2000", "AVIF", "HEIF")
# A JPEG is decoded at no less than this, so that its signature is the same for every input size.
_MIN_DECODED_SIDE = 256
_TURNS = {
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


def open_upright(
    content: bytes, name: str, min_side: int | None = None
) -> tuple[Image.Image, Size]:
    """Decode a file and turn it as a viewer would. Also returns its full size.

    With `min_side`, a JPEG is decoded at a reduced scale, which is several times faster.
    """
    try:
        check_pixels(content)
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
        _require_one_picture(image, name)
        width, height = image.size
        if min_side:
            image.draft(None, (min_side, min_side))
        image.load()
        # Read after loading, because some decoders turn the picture themselves and drop the tag.
        # ImageOps.exif_transpose would also rewrite the other tags, and fails on some cameras'.
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except Image.DecompressionBombError:
        raise UserError(f"{name}: over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from None
    except UnidentifiedImageError:
        cause = "not an image" if content else "the file is empty"
        raise UserError(f"{name}: {cause}. Replace it with a JPEG, PNG or TIFF.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise UserError(f"{name}: damaged or cut short ({error}). Copy it again.") from None
    if orientation not in _TURNS:
        return image, (height, width)
    upright = image.transpose(_TURNS[orientation])
    upright.format = image.format
    return upright, (width, height) if orientation >= 5 else (height, width)


def _require_one_picture(image: Image.Image, name: str) -> None:
    # In these, the other frames are previews and depth maps, and the main one opens first.
    if image.format in ("MPO", "HEIF") or not getattr(image, "is_animated", False):
        return
    size = image.size
    image.seek(1)
    if image.width >= size[0] and image.height >= size[1]:  # a smaller page is a thumbnail
        raise UserError(f"{name}: holds several pages or frames. Save one picture per file.")
    image.seek(0)


def read_photograph(content: bytes, name: str, size: Size) -> tuple[Image.Image, Size]:
    """An sRGB picture that is large enough to resize to `size`, and the photograph's full size."""
    image, full_size = open_upright(content, name, max(*size, _MIN_DECODED_SIDE))
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if profile and (transform := _to_srgb(profile, image.mode)):
        # Colour management is slow, and needs no more pixels than resizing will use.
        image = image.reduce(max(1, min(image.size) // (2 * max(*size, _MIN_DECODED_SIDE))))
        image = transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB"), full_size


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey levels, which Pillow's own conversion would clip to white."""
    values = np.asarray(image)
    brightest = values.max()
    if image.mode == "F" and brightest <= 1:
        white = 1
    else:
        white = 65535 if image.mode.startswith("I;16") or brightest > 255 else 255
    scaled = values.astype(np.float32) * (255 / white)
    return Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))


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
