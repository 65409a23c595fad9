"""Matching photographs with masks by the part of their paths that they share, never by order.

A word that only photographs have, or only masks, or that all of either have, says what a file is
and not whose it is. That holds in any language. What is left of a path identifies the lesion.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import fold
from lesionseg.data.words import split_word

Words = tuple[str, ...]
Paths = list[tuple[Words, str]]  # each file's folders and stem

_WORD = re.compile(r"\d+|[^\d\s!-/:-@\[-`{-~]+")
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
# A set that mixes several of these has too few of each to learn them from.
_KNOWN_MARKS = {
    f"{word}{plural}"
    for word in (
        *("mask", "segmentation", "seg", "label", "annotation", "gt", "groundtruth", "ground"),
        *("truth", "image", "img", "photo", "photograph", "picture", "input", "data"),
    )
    for plural in ("", "s")
}
_MOST_RIVALS = 20


@dataclass(frozen=True, eq=False)
class Named:
    entry: Entry
    words: frozenset[str]
    style: Words  # what was set aside of its path. One tool's files have the same.


@dataclass(frozen=True)
class Case:
    """The files that share an identity. Without a partner, one of the lists is empty."""

    photographs: list[Named]
    masks: list[Named]


def match(photographs: Sequence[Entry], masks: Sequence[Entry]) -> list[Case]:
    sides = photographs, masks
    paths = [[(e.path.parts[:-1], fold(e.path.stem)) for e in side] for side in sides]
    cases, most = _cases(sides, paths), min(map(len, sides))
    if 2 * _matched(cases) >= most:
        return cases
    for respelt in _other_spellings(*paths):
        if _matched(other := _cases(sides, respelt)) > _matched(cases):
            cases = other
    # '7' may be '007', unless the numbers are only a tool's own count. Then some are left over.
    unpadded = [[(f, re.sub(r"(?<!\d)0+(?=\d)", "", stem)) for f, stem in side] for side in paths]
    other = _cases(sides, unpadded)
    return other if _matched(cases) < _matched(other) == len(other) else cases


def _matched(cases: list[Case]) -> int:
    return sum(bool(case.photographs and case.masks) for case in cases)


def _other_spellings(photographs: Paths, masks: Paths) -> Iterator[list[Paths]]:
    # A mark with a number, as in nnU-Net's 'a_0000'. On both sides, numbers would be two patients.
    for start, end in ((False, True), (True, False), (True, True)):
        yield [photographs, _trimmed(masks, start, end)]
        yield [_trimmed(photographs, start, end), masks]
    yield [_trimmed(side, True, True, numbers=False) for side in (photographs, masks)]
    # 'images/a.jpg' and 'masks/a/outline.png'
    yield [[((), fold(" ".join((*f, stem)))) for f, stem in side] for side in (photographs, masks)]
    # 'a/IMG_4432.jpg' and 'a/outline.png'
    if 2 * len({stem for _, stem in masks}) <= len({folders for folders, _ in masks}):
        yield [[(folders, "") for folders, _ in side] for side in (photographs, masks)]


def _trimmed(paths: Paths, start: bool, end: bool, numbers: bool = True) -> Paths:
    """Without what all the stems start or end with, which in some scripts is part of a word."""

    def shared(stems: list[str]) -> int:
        common = os.path.commonprefix(stems)  # noqa: RUF071  (letters are what is meant)
        if not numbers:
            return len(re.split(r"\d", common)[0])
        cuts_a_number = any(stem[len(common) :][:1].isdecimal() for stem in stems)
        return len(re.sub(r"\d+$", "", common) if cuts_a_number else common)

    stems = [stem for _, stem in paths]
    if len(set(stems)) < 2:
        return paths
    first, last = start * shared(stems), end * shared([stem[::-1] for stem in stems])
    return [(folders, stem[first : len(stem) - last]) for folders, stem in paths]


def _cases(sides: Sequence[Sequence[Entry]], paths: list[Paths]) -> list[Case]:
    folders = _folder_words([[folders for folders, _ in side] for side in paths])
    stems = [[_numbered(_WORD.findall(stem)) for _, stem in side] for side in paths]
    folder_marks, stem_marks = _marks(folders, in_folders=True), _marks(stems, in_folders=False)

    buckets: dict[object, tuple[list[Named], list[Named]]] = defaultdict(lambda: ([], []))
    for side in (0, 1):
        for entry, folder, stem in zip(sides[side], folders[side], stems[side], strict=True):
            place = [word.rstrip("'") for word in folder if word not in folder_marks]
            name = [word.rstrip("'") for word in stem if word not in stem_marks]
            style = [f"{word}/" for word in folder if word in folder_marks]
            style += [word for word in stem if word in stem_marks]
            words = frozenset((*stem, *(f"{word}/" for word in folder)))
            buckets[*place, "/", *name][side].append(Named(entry, words, tuple(style)))

    telling = _telling_words(list(buckets.values()))
    return [
        case
        for photographs, masks in buckets.values()
        for part in _by_spelling(photographs, masks)
        for case in _agreeing(*part, telling)
    ]


def _numbered(words: list[str]) -> Words:
    """A word's second use is another word, as in 'lesion_7_lesion'."""
    if len(set(words)) == len(words):
        return tuple(words)
    return tuple(word + "'" * words[:at].count(word) for at, word in enumerate(words))


def _folder_words(sides: list[list[Words]]) -> list[list[Words]]:
    folded = [[set(map(fold, folders)) for folders in set(side)] for side in sides]
    some = [set().union(*side) for side in folded]
    every = [set.intersection(*side) if side else set() for side in folded]
    silent = (every[0] & every[1]) | (every[0] - some[1]) | (every[1] - some[0])

    @cache
    def words(folders: Words) -> Words:
        # nnU-Net's 'imagesTr' goes with 'labelsTr'.
        spaced = (
            folder if all(fold(folder) in side for side in some) else _CAPITAL.sub(" ", folder)
            for folder in folders
            if fold(folder) not in silent
        )
        return _numbered([split_word(w) or w for w in _WORD.findall(fold(" ".join(spaced)))])

    return [list(map(words, side)) for side in sides]


def _marks(sides: list[list[Words]], in_folders: bool) -> set[str]:
    """The words that say what a file is."""
    counts = [Counter(word for words in side for word in words) for side in sides]
    # A word that a few stems have is more likely the name of someone whose other file is missing.
    least = 1 if in_folders else max(2, min(map(len, sides)) // 10)
    return {
        word
        for side, ours, theirs in zip(sides, counts, counts[::-1], strict=True)
        for word, count in ours.items()
        if (in_folders or not word[0].isdecimal())
        and (
            count == len(side)
            or (count >= least and word not in theirs)
            or word.rstrip("'") in _KNOWN_MARKS
        )
    }


def _telling_words(buckets: list[tuple[list[Named], list[Named]]]) -> Callable[[str], bool]:
    """Whether a word could name a patient or a clinic, since only some files have it."""
    counts = [
        Counter(
            word for bucket in buckets for word in set().union(*(n.words for n in bucket[side]))
        )
        for side in (0, 1)
    ]
    totals = [sum(bool(bucket[side]) for bucket in buckets) for side in (0, 1)]

    def telling(word: str) -> bool:
        if all(word in side for side in counts):
            return True
        usual = any(side[word] >= 0.8 * n for side, n in zip(counts, totals, strict=True))
        return not usual and word.rstrip("'/") not in _KNOWN_MARKS

    return cache(telling)


def _by_spelling(
    photographs: list[Named], masks: list[Named]
) -> Iterable[tuple[list[Named], list[Named]]]:
    """'a-1' and 'a_1' have the same words, and are two lesions if each has its own mask."""
    if not 1 < len(photographs) <= _MOST_RIVALS or not 1 < len(masks) <= _MOST_RIVALS:
        return [(photographs, masks)]
    parts: dict[str, tuple[list[Named], list[Named]]] = defaultdict(lambda: ([], []))
    for photograph in photographs:
        parts[fold(photograph.entry.path.stem)][0].append(photograph)
    for mask in masks:
        held = [stem for stem in parts if stem in fold(mask.entry.path.stem)]
        parts[max(held, key=len, default="")][1].append(mask)
    return parts.values() if all(map(all, parts.values())) else [(photographs, masks)]


def _agreeing(
    photographs: list[Named], masks: list[Named], telling: Callable[[str], bool]
) -> Iterator[Case]:
    """'anna/a.jpg' does not go with 'bert/a_mask.png': each has a word that the other lacks."""
    agreeing = [
        (photograph, mask)
        for photograph, mask in (
            product(photographs, masks) if len(photographs) * len(masks) <= _MOST_RIVALS**2 else ()
        )
        if not any(map(telling, photograph.words - mask.words))
        or not any(map(telling, mask.words - photograph.words))
    ]
    if len(agreeing) == len(photographs) == len(masks) == 1:
        yield Case(photographs, masks)
        return
    most = max((len(photograph.words & mask.words) for photograph, mask in agreeing), default=0)
    closest = {mask for photograph, mask in agreeing if len(photograph.words & mask.words) == most}
    taken = closest | {photograph for photograph, mask in agreeing if mask in closest}
    if taken:
        yield Case([n for n in photographs if n in taken], [n for n in masks if n in taken])
    yield from (Case([named], []) for named in photographs if named not in taken)
    yield from (Case([], [named]) for named in masks if named not in taken)
