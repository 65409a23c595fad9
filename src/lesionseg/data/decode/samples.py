"""Decoding and checking a dataset's pairs."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionseg.data.config import DatasetRole
from lesionseg.data.decode.drawing import Drawing
from lesionseg.data.decode.fit import fit
from lesionseg.data.decode.images import TURNS, Size, in_flight, read_photograph, resize
from lesionseg.data.decode.legend import Legend
from lesionseg.data.decode.masks import read_drawing
from lesionseg.data.decode.rle import RLE
from lesionseg.data.decode.strokes import filled
from lesionseg.data.duplicates import signature
from lesionseg.data.pairs import Pair
from lesionseg.data.predicted.stamp import read_outline
from lesionseg.data.store import Sample, put_pixels
from lesionseg.errors import UserError
from lesionseg.system.forks import map_small_files
from lesionseg.system.parallel import map_files

# By more than this in `fit`, the right way up wins on 95% of real images and loses on 1.6%.
_CLEAR_GAIN = 0.05
_SMALL_FILE = 300_000  # bytes


@dataclass(frozen=True)
class Outlined:
    outline: RLE
    is_turned: bool = False  # by an EXIF orientation of the mask's own


@dataclass
class Masks:
    """The outline in each sound picture of a mask, by its pair's id."""

    outlines: dict[str, Outlined] = field(default_factory=dict)
    readings: Counter[str] = field(default_factory=Counter)  # such as '255 on 0'
    filled: int = 0


@dataclass(frozen=True)
class Decoded:
    sample: Sample
    fit: float
    lesion_fraction: float
    from_model: bool
    # For a photograph with an EXIF orientation, what says how its mask was drawn: 'size' or 'fit',
    # and 'apply', 'ignore' or 'unsure'.
    exif: tuple[str, str] | None = None


def read_masks(role: DatasetRole, pairs: Sequence[Pair], problems: list[str]) -> Masks:
    """All the masks are read before any is understood."""
    is_own, as_stored = role.dataset.is_own, not role.dataset.reads_exif

    def read(pair: Pair) -> Drawing | RLE:
        content, name = pair.mask.read(), str(pair.mask.path)
        if pair.from_model:
            with in_flight(content, name):
                return read_outline(content, name)
        return read_drawing(content, name, as_stored=as_stored)

    found = list(_map_pairs(read, [p for p in pairs if not p.polygons], "Reading masks", problems))
    drawings = [drawing for _, drawing in found if isinstance(drawing, Drawing)]
    legend = Legend(drawings, role.config.lesion, f"{role.key}.lesion", as_usual=not is_own)
    masks = Masks(readings=legend.readings)
    for pair, drawing in found:
        if isinstance(drawing, RLE):
            masks.outlines[pair.id] = Outlined(drawing)
            continue
        try:
            drawn = legend.outline(drawing, str(pair.mask.path), check=is_own)
            outline = filled(drawn, str(pair.mask.path)) if is_own else drawn
        except UserError as error:
            problems.append(str(error))
            continue
        masks.filled += outline is not drawn
        masks.outlines[pair.id] = Outlined(outline, drawing.is_turned)
    return masks


def decode_pairs(
    role: DatasetRole,
    pairs: Sequence[Pair],
    masks: Masks,
    size: Size,
    exif: str | None,
    store: Path,
    problems: list[str],
) -> Iterator[tuple[Pair, Decoded | None]]:
    """Each sound pair's sample, or None if its polygons are an untouched prediction of ours."""
    as_stored, slots = not role.dataset.reads_exif, {pair.id: at for at, pair in enumerate(pairs)}

    def decode(pair: Pair) -> Decoded | None:
        content, name = pair.image.read(), str(pair.image.path)
        picture, full_size = read_photograph(content, name, size, as_stored=as_stored)
        colours = {colour for _, colour in picture.getcolors(4) or ()}
        if len(colours) > 1 and colours & {(0, 0, 0), (255, 255, 255)}:
            raise UserError(f"{name}: a mask, where a photograph should be. Replace it.")
        pixels, from_model, evidence = resize(picture, size), pair.from_model, None
        if pair.polygons:
            with in_flight(content, name):
                outline, origin = pair.polygons.outline(content, full_size, role.config.exif)
            if origin == "prediction":
                return None
            from_model = origin == "corrected"
        elif mask := masks.outlines.get(pair.id):
            outline, turn = mask.outline, picture.info["orientation"]
            if turn in TURNS and not mask.is_turned and not from_model:
                with in_flight(content, name):
                    outline, evidence = _upright(outline, turn, full_size, pixels, exif)
            _require_size(pair, outline, full_size)
        else:
            return None  # its mask's problem is listed, and any of its own would have been
        digest = hashlib.sha256(pixels.data)
        digest.update(outline.edges.tobytes())
        identity = {"id": pair.id, "signature": signature(picture), "hash": digest.hexdigest()}
        put_pixels(store, slots[pair.id], pixels)
        sample = Sample(identity, slots[pair.id], outline)
        return Decoded(
            sample, fit(pixels, outline), outline.area / outline.total, from_model, evidence
        )

    return _map_pairs(decode, pairs, "Preparing", problems)


def _map_pairs[Result](
    work: Callable[[Pair], Result], pairs: Sequence[Pair], label: str, problems: list[str]
) -> Iterator[tuple[Pair, Result]]:
    are_small = sum(pair.image.size for pair in pairs) < _SMALL_FILE * len(pairs)
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # every core has a file already, and its threads do not survive a fork
    try:
        yield from (map_small_files if are_small else map_files)(work, pairs, label, problems)
    finally:
        cv2.setNumThreads(threads)


def _upright(
    outline: RLE, turn: int, size: Size, pixels: NDArray[np.uint8], exif: str | None
) -> tuple[RLE, tuple[str, str] | None]:
    """Some tools turn a photograph as its EXIF says, and others draw on the pixels as stored."""
    stored = size[::-1] if turn > 4 else size
    if outline.size != stored:
        return outline, ("size", "apply")
    turned = RLE.of(np.asarray(Image.fromarray(outline.mask()).transpose(TURNS[turn])))
    if stored != size:
        return turned, ("size", "ignore")
    if exif:
        return turned if exif == "ignore" else outline, None
    one, other = outline.resized((64, 64)), turned.resized((64, 64))
    if np.count_nonzero(one ^ other) <= 0.02 * np.count_nonzero(one):
        return outline, None
    gain = fit(pixels, turned) - fit(pixels, outline)
    verdict = "unsure" if abs(gain) < _CLEAR_GAIN else "ignore" if gain > 0 else "apply"
    return outline, ("fit", verdict)


def exif_choice(evidence: Counter[tuple[str, str]]) -> str | None:
    """How the masks were drawn whose size does not tell. None if that is unclear."""
    if not any(kind == "fit" for kind, _ in evidence):
        return "apply"
    for kind in ("fit", "size"):
        votes = {choice: evidence[kind, choice] for choice in ("apply", "ignore")}
        if total := sum(votes.values()):
            return next((choice for choice, n in votes.items() if n >= 0.8 * total), None)
    return None


def _require_size(pair: Pair, outline: RLE, size: Size) -> None:
    if outline.size != size:
        raise UserError(
            f"{pair.mask.path}: unequal sizes (it is {outline.size[1]}x{outline.size[0]}, and "
            f"{pair.image.path} is {size[1]}x{size[0]}). "
            + (
                "Turn the mask to match the photograph as a viewer shows it (EXIF orientation)."
                if outline.size == size[::-1]
                else "Save the mask at the photograph's size."
            )
        )
