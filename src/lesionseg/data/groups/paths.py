"""What the names of folders and files say about patients and splits."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import PurePosixPath

from lesionseg.data import names
from lesionseg.data.groups.clues import Clue, Says, Values, are_many_and_small, repeats
from lesionseg.data.pairs import Pair
from lesionseg.data.words import (
    ATTRIBUTE,
    DIVISION,
    GENERIC,
    PATIENT,
    VISIT,
    split_named,
    split_word,
    words,
)

Level = tuple[str, ...]  # the words of one folder, or of the stem, that could tell people apart

# As in `patient7`, `Patient ID 7`, `subject_AB12` and `case_2021_007`.
_NUMBER = r"(?: id| no| nr)? ((?:(?!visit|img|photo)[^\W\d]{1,4} )?(?:(?:19|20)\d\d )?\d+)\b"
_PATIENT = re.compile(rf"\b(?:{PATIENT}|subj|sub|pat){_NUMBER}")
_CASE = re.compile(rf"\b(?:case|caso|fall){_NUMBER}|^(?:p|pt) (\d+)\b")
_ROBOFLOW = re.compile(r"(.+)\.rf\.[0-9a-z]{16,}", re.IGNORECASE)
_DATE = re.compile(r"(19|20)\d\d([01]\d[0-3]\d)?")
# A day, with its time or the counter that ends a camera's name, as in `IMG-20240105-WA0003`.
_TIMESTAMP = re.compile(
    r"(?<![^\W_])(?:(?:19|20)\d\d([-_.]?)[01]\d\1[0-3]\d|\d\d[-_.]\d\d[-_.](?:19|20)\d\d)"
    r"(?:\D{1,4}[0-2]\d[-_.:]?[0-5]\d[-_.:]?[0-5]\d+)?(?:[\W_]+(?:WA)?\d+\)?$)?(?!\d)"
)
_COUNTER = re.compile(r"(?<=\d)(?=[a-f]$)|(?<=[^\W\d_]{3})(?=\d\d?$)")  # as in 007b and anna2


def path_clues(pairs: Sequence[Pair]) -> Iterator[Clue]:
    paths = _below_shared([pair.image.path for pair in pairs])
    splits = [_deepest_split(path[:-1]) for path in paths]
    yield from _split_clues(pairs, paths, splits)

    originals = [(copy := _ROBOFLOW.fullmatch(path[-1])) and copy[1] for path in paths]
    yield Clue("copies", "Roboflow's names for its augmented copies", Says.COPIES, originals)
    paths = [(*path[:-1], name or path[-1]) for path, name in zip(paths, originals, strict=True)]
    for says, kind, pattern in ((Says.PATIENT, "patient", _PATIENT), (Says.CASE, "case", _CASE)):
        numbers = [_numbered(path, pattern) for path in paths]
        labels = [number and f"{kind} {number}" for number in numbers]
        sure = says if len(set(labels) - {None}) > 2 else Says.UNCLEAR  # p1 and p2 may be parts
        yield Clue(f"{kind} numbers", f"the {kind} numbers in the paths", sure, labels)

    folders = [_levels(path[:-1]) for path in paths]
    scopes = [split or "" for split in splits]
    number = 0
    # `lesion1` counts within its patient's folder, but `2023/anna` and `2024/anna` are one person.
    owners: list[int] = []
    for depth in range(max(map(len, folders))):
        levels = [[path[at] for at in (*owners, depth)] if path[depth:] else [] for path in folders]
        if len(found := {path[-1] for path in levels if path}) > 1:
            number += 1
            says, values = _judge(levels, scopes, is_folder=True)
            yield Clue(f"folder {number}", "the folders", says, values)
            if says is not Says.NOTHING and len(found) > 3 and not all(map(_is_date, found)):
                owners.append(depth)
    stems = [_level(_COUNTER.sub("_", _TIMESTAMP.sub("", path[-1]))) for path in paths]
    levels = [[*above, stem] for above, stem in zip(folders, stems, strict=True)]
    says, values = _judge(levels, scopes, is_folder=False)
    yield Clue("file names", "the start of the file names", says, values)


def names_a_patient(text: str) -> bool:
    return any(_numbered((text,), pattern) for pattern in (_PATIENT, _CASE))


def folders_beside_splits(pairs: Sequence[Pair]) -> list[str]:
    """Such as eval/ beside train/, which is likely to be a split by another name."""
    folders = {path[:-1] for path in _below_shared([pair.image.path for pair in pairs])}
    depths = {at for path in folders for at, name in enumerate(path) if split_named(name)}
    unsplit = [path for path in folders if not _deepest_split(path)]
    return sorted({path[at] for path in unsplit for at in depths if path[at:] and _level(path[at])})


def _below_shared(paths: list[PurePosixPath]) -> list[tuple[str, ...]]:
    """Each path's folders and stem. A folder that holds everything says nothing of one file."""
    levels = zip(*{path.parts[:-1] for path in paths}, strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return [(*path.parts[shared:-1], path.stem) for path in paths]


@lru_cache(maxsize=4096)
def _deepest_split(folders: tuple[str, ...]) -> str | None:
    return next(filter(None, map(split_named, reversed(folders))), None)


def _split_clues(
    pairs: Sequence[Pair], paths: list[tuple[str, ...]], by_folder: Values
) -> Iterator[Clue]:
    # One file of polygons may outline a whole split, as COCO's instances_val.json does.
    outlines = _below_shared([pair.mask.path for pair in pairs])
    by_outline = [
        _deepest_split(path[:-1] if names.is_image(pair.mask.path) else path)
        for pair, path in zip(pairs, outlines, strict=True)
    ]
    by_name = [split_named(path[-1]) for path in takewhile(lambda p: split_named(p[-1]), paths)]
    if any(by_folder):
        yield Clue("folders", "the folders", Says.SPLIT, by_folder)
    elif len(set(by_outline)) > 1:
        yield Clue("folders", "the names of the outlines' files", Says.SPLIT, by_outline)
    elif len(by_name) == len(paths) and len(set(by_name)) > 1:
        yield Clue("file names", "the file names", Says.SPLIT, by_name)


def _numbered(path: tuple[str, ...], pattern: re.Pattern[str]) -> str | None:
    for name in path:
        if found := pattern.search(" ".join(words(name))):
            return next(filter(None, found.groups()))
    return None


@lru_cache(maxsize=4096)
def _levels(folders: tuple[str, ...]) -> list[Level]:
    # One patient's visits may each begin with their date.
    undated = (_level(_TIMESTAMP.sub("", n)) or _level(n) for n in folders if not split_named(n))
    return list(filter(None, undated))


@lru_cache(maxsize=4096)
def _level(name: str) -> Level:
    """`anna_visit2_images` is anna, and `site1` stays whole."""
    kept = []
    parts = [words(part) for part in re.split(r"[\W_]+", name) if part]
    for before, part in zip([(), *parts], parts, strict=False):
        follows_visit = len(before) == 1 and VISIT.fullmatch(before[0])
        if not part or (follows_visit and part[0].isdigit()):
            continue
        part = tuple(takewhile(lambda word: not (VISIT.fullmatch(word) or split_word(word)), part))
        if text := "".join(word for word in part if not GENERIC.fullmatch(word)):
            kept.append(text)
    return tuple(kept)


def _judge(paths: list[list[Level]], scopes: list[str], is_folder: bool) -> tuple[Says, Values]:
    """What each path's last level is. `anna_left` and `anna_right` are both Anna's.

    Only repeats within a split count, since numbering often starts again in each.
    """
    above = ["".join(f"{' '.join(level)}/" for level in path[:-1]) for path in paths]
    own = [path[-1] if path else () for path in paths]
    first: Values | None = None
    says, known = Says.NOTHING, len(set(above))
    for count in range(1, max(map(len, own)) + 1):
        values = [
            start + " ".join(level[:count]) if level else None
            for start, level in zip(above, own, strict=True)
        ]
        if (distinct := len(set(values))) <= known:
            continue
        first, known = first or values, distinct
        if not is_folder:
            values = _without_camera_names(values, [level[:count] for level in own])
        scoped = [value and f"{scope}/{value}" for scope, value in zip(scopes, values, strict=True)]
        if not repeats(scoped):
            continue
        if _are_attributes({level[max(0, count - 2) : count] for level in own}, is_folder):
            continue
        if are_many_and_small(values):
            return Says.LIKELY_GROUP, values
        # A few beginnings of file names are more often cameras or diagnoses than people.
        is_open = not all(map(_is_date, own)) if is_folder else len(set(values) - {None}) > 3
        if is_open and says is Says.NOTHING:
            hinted = any(
                DIVISION.fullmatch(w) for level in set(own) for w in words(" ".join(level))
            )
            says, first = Says.DIVISION if hinted else Says.UNCLEAR, values
    return says, first or [None] * len(paths)


def _without_camera_names(values: list[str | None], starts: list[Level]) -> list[str | None]:
    """Among numbered names, a bare word such as `DSC` is no patient."""
    numbered = {start: any(map(str.isdigit, "".join(start))) for start in set(starts)}
    if 2 * sum(numbered.values()) <= len(numbered):
        return values
    return [value if numbered[start] else None for value, start in zip(values, starts, strict=True)]


def _is_date(level: Level) -> bool:
    return not level or bool(_DATE.fullmatch(level[0]))


def _are_attributes(endings: set[Level], is_folder: bool) -> bool:
    """Whether most end in a word such as `melanoma` or `site2`, or in `part` and a letter."""

    def is_attribute(ending: Level) -> bool:
        found = words(" ".join(ending))
        named = [word for word in found if not word.isdigit() and len(word) > 1]
        # A camera names its files after the day, which many patients share.
        dated = not is_folder and any(map(_DATE.fullmatch, found))
        is_serial = bool(found) and found[-1].isdigit() and len(found[-1]) > 2  # as in ISIC_0000001
        return dated or bool(named and ATTRIBUTE.fullmatch(named[-1]) and not is_serial)

    return 2 * sum(map(is_attribute, endings)) >= len(endings)
