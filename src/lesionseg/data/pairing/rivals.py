"""Several files for one lesion: previews, superpixel maps and second copies are passed over."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionseg.data.decode.images import Size, read_photograph, resize
from lesionseg.data.decode.masks import read_drawing
from lesionseg.data.decode.rle import RLE, Mask
from lesionseg.data.decode.strokes import filled
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import is_lossy
from lesionseg.data.pairing.matching import Case, Named
from lesionseg.errors import UserError

_GRID = (192, 192)
_SAMPLE = 5


def one_mask(masks: Sequence[Entry], fix: str) -> Entry:
    """The most exact of several masks, if they outline the same."""
    read = [(entry, *_region(entry)) for entry in masks]
    read.sort(key=lambda r: (-r[1].total, r[2], is_lossy(r[0].path), r[3], str(r[0].path)))
    best = read[0][1].resized(_GRID)
    for _, outline, is_soft, _ in read[1:]:
        region, exact = outline.resized(_GRID), not is_soft and outline.size == read[0][1].size
        if np.count_nonzero(region ^ best) > (0.005 if exact else 0.08) * np.count_nonzero(best):
            raise UserError(f"{_listed(masks)}: different masks for one photograph. {fix}.")
    return read[0][0]


def _region(mask: Entry) -> tuple[RLE, bool, int]:
    """All that is painted, whether its edge is soft, and in how many values."""
    drawing = read_drawing(mask.read(), str(mask.path))
    ground = drawing.surround or drawing.usual_ground
    outline = filled(drawing.outline([value != ground for value in drawing.values]), str(mask.path))
    return outline, drawing.is_soft, len(drawing.values)


def one_photograph_each(cases: list[Case], key: str, problems: list[str]) -> list[Case]:
    """`cases`, with no more than one photograph in any. Another photograph gets its own."""
    alike = defaultdict(list)
    for case in cases:
        if len(case.photographs) > 1:
            case.photographs.sort(key=_style)
            alike[*map(_style, case.photographs)].append(case)

    settled = [case for case in cases if len(case.photographs) <= 1]
    winners, previews, strangers = set(), set(), set()
    for styles, group in alike.items():
        try:
            derived, copies = _compare(group[:: -(-len(group) // _SAMPLE)])
        except UserError as error:
            problems.append(str(error))
            continue
        previews |= {styles[at] for at in derived}
        for case in group:
            left = [named for at, named in enumerate(case.photographs) if at not in derived]
            left.sort(key=lambda named: (*_distance(named, case), is_lossy(named.entry.path)))
            if copies or _distance(left[0], case) < _distance(left[1], case):
                others = [] if copies else left[1:]
                settled += [Case(left[:1], case.masks), *(Case([other], []) for other in others)]
                winners.add(_style(left[0]))
                strangers |= set(map(_style, others))
            else:
                problems.append(
                    f"{_listed([named.entry for named in left])}: different photographs for one "
                    f"mask. Rename one, or set {key}.images to the pattern of those to use."
                )

    # Where a photograph is missing, what stands beside the others does not take its place.
    previews, strangers = previews - winners, strangers - winners
    if not previews and not strangers:
        return settled
    final = []
    for case in settled:
        style = _style(case.photographs[0]) if case.photographs else None
        final += [Case([], case.masks)] if style in previews | strangers else [case]
        final += [Case(case.photographs, [])] if style in strangers else []
    return final


def _style(named: Named) -> tuple[str, ...]:
    return *named.style, named.entry.path.suffix.lower()


def _distance(photograph: Named, case: Case) -> tuple[int, int]:
    """How unlike its mask's a photograph's path is. Its own folders are no clue."""
    mask = case.masks[0].words
    own = [word for word in photograph.words - mask if not word.endswith("/")]
    return len(mask - photograph.words), len(own)


def _compare(cases: list[Case]) -> tuple[set[int], bool]:
    """Which of the rivals were made from another, and whether the rest are one picture."""
    votes: Counter[int] = Counter()
    samples, outlined = [], 0
    for case in cases:
        outline = _region(case.masks[0].entry)[0]
        entries = [named.entry for named in case.photographs]
        read = [read_photograph(entry.read(), str(entry.path), _GRID) for entry in entries]
        samples.append([resize(picture, _GRID).astype(np.float32) for picture, _ in read])
        if 0 < outline.area < outline.total or len(cases) == 1:
            outlined += 1
            votes.update(_derived(read, samples[-1], outline))
    derived = {at for at, count in votes.items() if 2 * count > outlined}
    if len(derived) == len(samples[0]):
        derived = set()
    kept = [[p for at, p in enumerate(sample) if at not in derived] for sample in samples]
    return derived, all(np.abs(p - same[0]).mean() < 5 for same in kept for p in same)


def _derived(
    read: list[tuple[Image.Image, Size]], pixels: list[NDArray[np.float32]], outline: RLE
) -> set[int]:
    unfit = {
        at
        for at, (picture, size) in enumerate(read)
        if sorted(size) != sorted(outline.size) or _is_mosaic(picture)
    }
    mask = outline.resized(_GRID)
    edge, near = (_gradient(mask.view(np.uint8), side) > 0 for side in (3, 13))
    if not edge.any() or near.all():
        return unfit
    # A preview is the same scene, with the mask's outline stamped on it.
    steepness = [_gradient(picture, 3).max(2) for picture in pixels]
    stamp = [steep[edge].mean() / (steep[~near].mean() + 1) for steep in steepness]
    return unfit | {
        first
        for first, second in permutations(set(range(len(read))) - unfit, 2)
        if stamp[first] > 1.15 * stamp[second]
        and any(_same_scene(pixels[first], pixels[second], side & ~near) for side in (mask, ~mask))
    }


def _gradient(values: NDArray[np.uint8] | NDArray[np.float32], side: int) -> NDArray[np.float32]:
    window = np.ones((side, side), np.uint8)
    return cv2.morphologyEx(values, cv2.MORPH_GRADIENT, window).astype(np.float32)


def _same_scene(first: NDArray[np.float32], second: NDArray[np.float32], where: Mask) -> bool:
    ours, theirs = (
        (cv2.GaussianBlur(grey, (0, 0), 1.5) - cv2.GaussianBlur(grey, (0, 0), 4))[where]
        for grey in (first.mean(2), second.mean(2))
    )
    agreement = (ours * theirs)[np.minimum(abs(ours), abs(theirs)) > 0.1] > 0
    return len(agreement) > 200 and bool(agreement.mean() > 0.8)


def _is_mosaic(picture: Image.Image) -> bool:
    """Whether it is made of flat cells, as a map of superpixels is."""
    codes = np.asarray(picture.convert("RGBA")).view(np.uint32)[..., 0]
    lit = np.asarray(picture.convert("L"))[:, 1:] > 0
    return bool(np.count_nonzero((codes[:, 1:] == codes[:, :-1]) & lit) > 0.7 * lit.sum())


def _listed(entries: Sequence[Entry]) -> str:
    return " and ".join(sorted(str(entry.path) for entry in entries))
