"""The one decoder of masks. `legend` then decides what their values mean."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFilter

from lesionseg.data.decode.border import without_border
from lesionseg.data.decode.drawing import BLACK, CLEAR, WHITE, Drawing, Value
from lesionseg.data.decode.images import in_flight, open_upright
from lesionseg.data.decode.png import distinct_rows, plain_size
from lesionseg.data.decode.rle import run_starts
from lesionseg.data.decode.soft_edges import MOST_CLASSES, harden
from lesionseg.errors import UserError

_LOSSY_FORMATS = ("JPEG", "MPO", "WEBP", "AVIF", "HEIF", "JPEG2000")
_FEW_VALUES = 4
_COLOUR_BYTES = 22  # that each pixel takes, at the most
_SMALL = 1 << 19  # pixels. Above this, passing over repeated rows gains more than OpenCV does.
_UNPLAIN = re.compile(rb"tRNS|eXIf|acTL|[iz]TXt|tEXt")  # these may turn it, or make a level clear
_MOST_RUNS = 10_000_000  # a lesion has a few in each row
FIX = "Save it with one value for skin and one for the lesion"


def several_classes(drawing: Drawing) -> str:
    return f"not a binary mask: it has several classes ({', '.join(map(str, drawing.values))})"


def read_drawing(
    content: bytes, name: str, *, as_stored: bool = False, probabilities: bool = False
) -> Drawing:
    """With `probabilities`, grey levels are divided at half of white, however faint they are."""
    size = plain_size(content)
    if size and size[0] * size[1] <= _SMALL and (small := _read_small(content)) is not None:
        return _of_greys(small, False, name, probabilities)
    is_grey_png = content[24:26] in (b"\x08\0", b"\x01\0")
    with in_flight(content, name, 0 if is_grey_png else _COLOUR_BYTES):
        if size and (rows := distinct_rows(content, size)):
            return _of_greys(rows[0], False, name, probabilities, rows[1])
        image, _ = open_upright(content, name, as_stored=as_stored)
        if image.mode.startswith(("I", "F", "1", "L")) and not image.has_transparency_data:
            levels = np.asarray(image.convert("L") if image.mode == "1" else image)
            drawing = _of_greys(levels, image.format in _LOSSY_FORMATS, name, probabilities)
        else:
            drawing = _of_colours(image, name, probabilities)
    # ImageJ saves its masks as TIFFs in which zero is white.
    tags = getattr(image, "tag_v2", {})
    encoding = f"{image.format}{tags.get(ExifTags.Base.PhotometricInterpretation, '')}"
    return replace(drawing, encoding=encoding, is_turned=image.info["orientation"] != 1)


def _read_small(content: bytes) -> NDArray[Any] | None:
    """A small grey PNG's levels, in under half the time that Pillow takes to check and read it."""
    if not content.endswith(b"IEND\xaeB`\x82") or _UNPLAIN.search(content):
        return None
    import cv2

    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)


def _of_greys(
    levels: NDArray[Any],
    lossy: bool,
    name: str,
    probabilities: bool,
    repeats: NDArray[np.intp] | None = None,
) -> Drawing:
    """`repeats` says how many of the picture's rows each row of `levels` stands for."""
    starts = _starts(levels)
    runs = levels.ravel()[starts]
    found = np.unique(runs)
    if not np.isfinite(found).all():
        raise UserError(f"{name}: holds values that are not numbers. {FIX}.")
    if probabilities and levels.dtype.kind == "f":
        # Resizing overshoots 0 and 1 a little. Logits go well below zero.
        if found[0] < -0.5:
            return _soft(levels > 0, [BLACK, WHITE])
        if found[-1] < 1.5:
            return _soft(levels > 0.5, [BLACK, WHITE])
    values = [Value(level, level, level) for level in found.tolist()]
    if _may_be_soft(values, lossy):
        few = len(found) <= _FEW_VALUES and not lossy
        whole = levels if repeats is None else levels.repeat(repeats, axis=0)
        if hard := harden(whole, few, probabilities):
            mask, *pair = hard
            return _soft(mask, [Value(level, level, level) for level in pair])
        _require_labels(len(found), lossy, name)
    height, width = levels.shape
    if repeats is not None:
        height, (starts, runs) = int(repeats.sum()), _repeated(levels, starts, repeats, name)
    return _drawing((height, width), starts, runs, dict(zip(found.tolist(), values, strict=True)))


def _repeated(
    levels: NDArray[Any], starts: NDArray[np.intp], repeats: NDArray[np.intp], name: str
) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """The start and the level of each run in the whole picture, without drawing that."""
    width = levels.shape[1]
    row_starts = np.arange(0, levels.size + 1, width)
    starts = np.sort(np.concatenate((starts[starts % width > 0], row_starts[:-1])))
    firsts = starts.searchsorted(row_starts)
    counts = (firsts[1:] - firsts[:-1]).repeat(repeats)
    if counts.sum() > _MOST_RUNS:
        raise UserError(f"{name}: not a mask, but over {_MOST_RUNS:,} stripes or dots.")
    sources = (firsts[1:].repeat(repeats) - counts.cumsum()).repeat(counts)
    copied = starts[sources + np.arange(len(sources))]
    places = np.arange(0, len(counts) * width, width).repeat(counts) + copied % width
    runs = levels.ravel()[copied]
    changes = _starts(runs)
    return places[changes], runs[changes]


def _of_colours(stored: Image.Image, name: str, probabilities: bool) -> Drawing:
    image, lossy = stored.convert("RGBA"), stored.format in _LOSSY_FORMATS
    colours: list[Any] = [colour for _, colour in image.getcolors(256) or []]
    if stored.mode == "P" and len(colours) == 1 and len(stored.getcolors() or []) > 1:
        return _of_greys(np.asarray(stored), False, name, False)  # labels under a blank palette
    meant = {colour: Value(*colour) if colour[3] else CLEAR for colour in colours}
    if {CLEAR, BLACK} < set(meant.values()):  # black is paint only where there is no other
        meant = {colour: CLEAR if value == BLACK else value for colour, value in meant.items()}
    values, pixels = list(set(meant.values())), np.asarray(image)

    if not values or _may_be_soft(values, lossy):
        levels, alpha = np.asarray(image.convert("L")), pixels[..., 3]
        if alpha.min() != alpha.max():
            # A layer painted in one colour has its shape in the alpha alone.
            one_paint = np.ptp(levels[alpha > alpha.max() // 2]) < 32
            levels = alpha if one_paint else np.minimum(levels, alpha)
        few = 0 < len(values) <= _FEW_VALUES and not lossy
        grey = bool(values) and all(value.is_grey and value.alpha == 255 for value in values)
        if hard := harden(levels, few, probabilities and grey):
            mask, *pair = hard
            if grey:
                return _soft(mask, [Value(level, level, level) for level in pair])
            return _soft(mask, [_typical(pixels, levels == level) for level in pair])
        _require_labels(len(values) or 256, lossy, name)

    packed = pixels.view(np.uint32)[..., 0]
    starts = _starts(packed)
    codes = {int(np.array(c, np.uint8).view(np.uint32)[0]): value for c, value in meant.items()}
    drawing = _drawing(packed.shape, starts, packed.ravel()[starts], codes)
    if stored.mode != "P":
        return drawing
    firsts = starts[np.unique(drawing.labels, return_index=True)[1]]
    return replace(drawing, indices=tuple(np.asarray(stored).ravel()[firsts].tolist()))


def _typical(pixels: NDArray[np.uint8], where: NDArray[np.bool_]) -> Value:
    """The median colour, since JPEG smears colours along an edge."""
    places = np.flatnonzero(where)
    sample = pixels.reshape(-1, 4)[places[:: len(places) // 1000 + 1]]
    return Value(*np.sort(sample, axis=0)[len(sample) // 2].tolist())


def _may_be_soft(values: list[Value], lossy: bool) -> bool:
    """Of two values, a middle grey may be only a line that resizing left at the frame."""
    if len(values) == 2 and not lossy:
        return any(value.is_grey and 16 < value.red < 240 for value in values)
    return len(values) > 2


def _require_labels(count: int, lossy: bool, name: str) -> None:
    if count > MOST_CLASSES or (lossy and count > 2):
        raise UserError(
            f"{name}: not a binary mask: its values vary, and not only along an outline. Is it a "
            f"photograph, a map of probabilities, or labels that JPEG has ruined? {FIX}."
        )


def _starts(levels: NDArray[Any]) -> NDArray[np.intp]:
    return np.concatenate(([0], run_starts(levels.ravel())))


def _soft(mask: NDArray[np.bool_], pair: list[Value]) -> Drawing:
    if pair[0].distance(pair[1]) >= 16:  # JPEG's black may be 1, and its white 254
        pair = [Value(*(0 if c < 8 else 255 if 247 < c < 255 else c for c in v)) for v in pair]
    starts = _starts(mask)
    runs = mask.ravel()[starts]
    codes = {at: pair[at] if pair[at].alpha else CLEAR for at in np.unique(runs).tolist()}
    return replace(_drawing(mask.shape, starts, runs, codes), is_soft=True)


def _drawing(
    size: tuple[int, ...], starts: NDArray[np.intp], runs: NDArray[Any], meant: dict[Any, Value]
) -> Drawing:
    """`meant` gives the value of each of the levels."""
    values = sorted(set(meant.values()), key=lambda value: (value.brightness, value.alpha, value))
    known = sorted(meant)
    places = np.array([values.index(meant[level]) for level in known], np.uint8)
    labels, surround = places[np.array(known, runs.dtype).searchsorted(runs)], None
    height, width = size
    if len(values) == 2:
        if (inner := without_border((height, width), starts, labels)) is not None:
            starts = _starts(inner)
            runs = inner.ravel()[starts]
            return _drawing(size, starts, runs, {at: values[at] for at in np.unique(runs).tolist()})
        # No lesion among 4,731 of ISIC-2017 and HAM10000 has both most of the frame, and more of
        # the frame than of the picture. All but 28 of the skins do.
        frame = _frame(height, width)
        framed = np.count_nonzero(labels[starts.searchsorted(frame, "right") - 1]) / len(frame)
        lengths = np.concatenate((starts[1:], [height * width])) - starts
        covered = int(lengths @ labels) / (height * width)
        if (framed - 0.5) * (framed - covered) > 0:
            surround = values[int(framed > 0.5)]
    return Drawing(
        (height, width), starts.astype(np.uint32), labels, tuple(values), surround, "PNG"
    )


@lru_cache(maxsize=16)
def _frame(height: int, width: int) -> NDArray[np.intp]:
    """The places of the outermost pixels, row by row."""
    top, left = np.arange(width), np.arange(height) * width
    return np.sort(np.concatenate((top, top + left[-1], left, left + width - 1)))


def is_drawing(picture: Image.Image) -> bool:
    """Whether this is a mask and not a photograph: a few flat colours, with no textured region."""
    small = picture.resize((64, 64), Image.Resampling.NEAREST)
    if small.mode.startswith(("I", "F")):
        deep = np.nan_to_num(np.asarray(small, np.float32))
        small = Image.fromarray((255 * (deep - deep.min()) / (np.ptp(deep) or 1)).astype(np.uint8))
    pixels = np.asarray(small.convert("RGBA"))
    colours, counts = np.unique(pixels.view(np.uint32), return_counts=True)
    commonest = counts.argsort()[::-1]
    if counts[commonest[:3]].sum() < 0.6 * counts.sum():
        return False
    # A photograph on a black ground has commonest colours too, but each covers little of the rest.
    paints = commonest[counts[commonest] >= 0.05 * (counts.sum() - counts.max())]
    flat = colours[paints[:6]].view(np.uint8).reshape(-1, 4)
    textured = np.abs(pixels[:, :, None].astype(np.int16) - flat).max(3).min(2) > 3
    # Smoothing and JPEG leave only bands, where the round field of a dermoscope is solid.
    solid = Image.fromarray(textured).convert("L").filter(ImageFilter.MinFilter(7))
    return bool(np.asarray(solid, bool).mean() < 0.01)
