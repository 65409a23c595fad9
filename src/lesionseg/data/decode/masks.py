"""The one decoder of masks. Any two-valued picture gives the same outline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionseg.data.decode.images import MAX_PIXELS, open_upright
from lesionseg.data.decode.png import without_repeated_rows
from lesionseg.data.decode.rle import RLE, run_starts
from lesionseg.errors import UserError

_LOSSY_FORMATS = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF", "JPEG2000")
# Smoothed edges leave many grey levels. As few as this are labels.
_MOST_LABELS = 4
_FIX = "Save it with one value for skin and one for the lesion."


def read_mask(content: bytes, name: str) -> RLE:
    content, repeats = without_repeated_rows(content, MAX_PIXELS)
    image, _ = open_upright(content, name)
    lossy = image.format in _LOSSY_FORMATS
    levels = _levels(image, lossy)
    if repeats is not None:
        levels = np.repeat(levels, repeats, axis=0)
    size, flat = (levels.shape[0], levels.shape[1]), levels.ravel()
    starts = run_starts(flat)
    values = np.unique(np.append(flat[starts], flat[0]))
    if not np.isfinite(values).all():
        raise UserError(f"{name}: holds values that are not numbers. {_FIX}")
    if len(values) == 1:
        return RLE.from_runs(size, starts, lesion_first=bool(values[0] > 0))
    if len(values) == 2:
        return RLE.from_runs(size, starts, lesion_first=bool(flat[0] == values[1]))
    if len(values) <= _MOST_LABELS and not lossy:
        found = ", ".join(str(value) for value in values)
        raise UserError(
            f"{name}: not a binary mask: it has {len(values)} classes ({found}). {_FIX}"
        )
    return _from_soft_edges(levels, name)


def _levels(image: Image.Image, lossy: bool) -> NDArray[Any]:
    """One number per pixel, which is higher on the lesion than on the skin."""
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    if image.mode in ("1", "L") and not image.has_transparency_data:
        return np.asarray(image if image.mode == "L" else image.convert("L"))

    stored, image = image, image.convert("RGBA")
    colours = [colour for _, colour in image.getcolors(_MOST_LABELS) or []]
    if stored.mode == "P" and len(colours) == 1 and len(stored.getcolors() or []) > 1:
        return np.asarray(stored)  # labels saved under a blank palette
    pixels = np.asarray(image)
    if colours and not lossy:
        return _rank_colours(pixels, np.array(colours, np.uint8))

    grey, alpha = np.asarray(image.convert("L")), pixels[..., 3]
    if alpha.min() == alpha.max():
        return grey
    # A layer painted in one colour has its shape in the alpha alone.
    return alpha if np.ptp(grey[alpha > alpha.max() // 2]) < 32 else np.minimum(grey, alpha)


def _rank_colours(pixels: NDArray[np.uint8], colours: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Number the colours, with 0 for the one that is most like a background."""
    clear = colours[:, 3] == 0
    visible = colours[~clear]
    brightness = visible[:, :3].sum(1)
    black, white = brightness == 0, brightness == 3 * 255
    if len(visible) > 1 and not black.any() and np.ptp(visible[:, :3], axis=1).any():
        brightness[white] = 0  # coloured paint on white paper
    order = np.lexsort((visible[:, 3], brightness))
    # Clear pixels are 0. Black joins them, unless it is the only paint on a clear layer.
    if clear.any():
        first = 0 if black.any() and len(visible) > 1 else 1
    else:
        first = 0 if black.any() or len(visible) > 1 else 1

    packed = np.ascontiguousarray(pixels).view(np.uint32)[..., 0]
    levels = np.zeros(packed.shape, np.uint8)
    for rank, colour in enumerate(visible[order], start=first):
        levels[packed == colour.view(np.uint32)[0]] = rank
    return levels


def _from_soft_edges(levels: NDArray[Any], name: str) -> RLE:
    """Accept in-between values only along the outline, where smoothing and JPEG put them."""
    import cv2  # clean masks, the usual kind, do without it

    low, high = float(levels.min()), float(levels.max())
    if levels.dtype.kind in "iu" and high - low < 16:
        raise UserError(
            f"{name}: not a binary mask: its values run from {low:g} to {high:g}, so it has "
            f"several classes, or it was a 0/1 mask that JPEG has ruined. {_FIX}"
        )
    if levels.dtype != np.uint8:
        levels = ((levels.astype(np.float32) - low) * (255 / (high - low))).astype(np.uint8)
        low, high = 0, 255

    # JPEG overshoots at edges, so the two true values are the commonest, not the extremes.
    counts = np.array(Image.fromarray(levels).histogram())
    middle = int(low + high) // 2 + 1
    skin, lesion = int(counts[:middle].argmax()), middle + int(counts[middle:].argmax())
    # For 0 and 255 this is the ISIC scorer's rule: above 128.
    mask = levels > (skin + lesion + 1) // 2

    tolerance = (lesion - skin) // 10
    level = np.arange(256)
    between = (abs(level - skin) > tolerance) & (abs(level - lesion) > tolerance)
    reach = max(8, max(levels.shape) // 100)
    window = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    near_edge = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, window).view(bool)
    unclear = between[levels]
    strays = np.count_nonzero(unclear & ~near_edge)
    if strays > levels.size // 2000 or np.count_nonzero(unclear) > levels.size // 4:
        raise UserError(
            f"{name}: not a binary mask: it has {np.count_nonzero(counts)} grey levels, and not "
            f"only along an outline. Is it a photograph, or has it several classes? {_FIX}"
        )
    return RLE.of(mask)


def looks_inverted(outline: RLE) -> bool:
    """Whether the 'lesion' runs right around the frame and encloses all the 'skin'."""
    height, width = outline.size
    across = outline.at(np.array([[0], [height - 1]]), np.arange(width))
    down = outline.at(np.arange(height)[:, None], np.array([0, width - 1]))
    return bool(across.all() and down.all() and len(outline.edges) > 1)
