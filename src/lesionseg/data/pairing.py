"""Matching each image with its mask, by name and never by order."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile

from lesionseg.data import names
from lesionseg.data.config import DatasetRole
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.pairs import Pair
from lesionseg.data.table import SPLIT_WORDS, Row, read_table

_MASK_WORDS = re.compile(r"(mask|segmentation|label|annotation)s?|gt|groundtruths?|ground|truth")
_IMAGE_WORDS = re.compile(r"(image|img|photo|photograph|picture|input)s?|data")
_PATIENT_FOLDER = re.compile(r"(patient|subject|case)[ _-]?\w*\d.*")


@dataclass(frozen=True)
class _Clue:
    """What a file's path says: an image and its mask agree on all but `is_mask`."""

    entry: Entry
    is_mask: bool
    stem: str
    split: str | None = None
    place: tuple[str, ...] = ()
    group: str | None = None


def find_pairs(role: DatasetRole, entries: list[Entry], problems: list[str]) -> list[Pair]:
    """The dataset's pairs, by id. Whatever does not pair up is added to `problems`."""
    pictures = [entry for entry in entries if names.is_photograph(entry.path)]
    if place := role.dataset.place:
        splits = {part.split for part in role.parts}
        clues = (
            _Clue(entry, placed.is_mask, placed.stem, placed.split)
            for entry in pictures
            if (placed := place(entry.path)) and (placed.split in splits or not splits)
        )
        pairs = _match(clues, problems)
    else:
        nested = [entry for entry in entries if names.is_archive(entry.path)]
        problems += [
            f"{entry.path}: an archive inside an archive. Unpack the outer one." for entry in nested
        ]
        listed = _from_table(entries, problems)
        pairs = _match(_folder_clues(pictures), problems) if listed is None else listed
    return sorted(_with_distinct_ids(pairs), key=lambda pair: pair.id)


def _shared_folders(entries: list[Entry]) -> int:
    """How many leading folders all the paths have in common."""
    levels = zip(*{entry.path.parts[:-1] for entry in entries}, strict=False)
    return len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))


def _folder_clues(pictures: list[Entry]) -> Iterable[_Clue]:
    # Folders that hold everything, such as 'lesion_masks_v2', say nothing about one file.
    shared = _shared_folders(pictures)
    for entry in pictures:
        is_mask, split, group, place = False, None, None, []
        for folder in map(names.fold, entry.path.parts[shared:-1]):
            words = re.findall(r"[^\W_]+", folder)
            masks, images = (
                [w for w in words if kind.fullmatch(w)] for kind in (_MASK_WORDS, _IMAGE_WORDS)
            )
            if masks or images:  # the deepest such folder decides
                is_mask = bool(masks) and "and" not in words
            split = next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), split)
            own = [word for word in words if word not in (*masks, *images, *SPLIT_WORDS)]
            place += own
            if group is None and _PATIENT_FOLDER.fullmatch(folder):
                group = " ".join(own)
        stem = names.fold(entry.path.stem)
        bare = names.without_mask_mark(stem)
        is_mask |= bare != stem
        # 'case1/image.jpg' goes with 'case1/mask.png', and 'image_7.jpg' with 'mask_7.png'.
        bare = re.sub(r"^(image|img|photo)([ _.-]|$)|[ _.-](image|img|photo)$", "", bare)
        yield _Clue(entry, is_mask, bare, split, tuple(place), group)


def _match(found: Iterable[_Clue], problems: list[str]) -> list[Pair]:
    clues = list(found)
    # A word in the folders of every image, as in 'dermoscopy/' beside 'masks/', tells none apart.
    universal: set[str] = set()
    for is_mask in (False, True):
        if places := [set(clue.place) for clue in clues if clue.is_mask == is_mask]:
            universal |= set.intersection(*places)
    candidates: dict[object, tuple[list[_Clue], list[_Clue]]] = defaultdict(lambda: ([], []))
    for clue in clues:
        place = tuple(word for word in clue.place if word not in universal)
        candidates[clue.stem, clue.split, place][clue.is_mask].append(clue)

    pairs = []
    for images, masks in candidates.values():
        if len(images) > 1 or len(masks) > 1:
            clash = " and ".join(str(c.entry.path) for c in (images if len(images) > 1 else masks))
            problems.append(
                f"{clash}: two files with one stem. Remove or rename one; a mask's name may end "
                "in '_mask'."
            )
        elif images and masks:
            image = images[0]
            pairs.append(
                Pair(image.entry.path.stem, image.entry, masks[0].entry, image.split, image.group)
            )
        else:
            orphan = "an image without a mask" if images else "a mask without an image"
            path = (images or masks)[0].entry.path
            problems.append(f"{path}: {orphan}. Add the other, with the same stem, or remove it.")
    return pairs


def _from_table(entries: list[Entry], problems: list[str]) -> list[Pair] | None:
    tables: list[tuple[Entry, list[Row]]] = []
    for entry in entries:
        if names.is_table(entry.path):
            rows = read_table(entry.read(), str(entry.path), problems)
            if rows is not None:
                tables.append((entry, rows))
    if not tables:
        return None
    if len(tables) > 1:
        both = " and ".join(str(table.path) for table, _ in tables)
        problems.append(
            f"{both}: each lists images and masks. Keep one, or give one as the source."
        )
        return []

    table, rows = tables[0]
    exact = {str(entry.path): entry for entry in entries}
    folded = {names.fold(path): entry for path, entry in exact.items()}
    pairs: list[Pair] = []
    first_use: dict[object, int] = {}
    for row in rows:
        where, files = f"{table.path}, line {row.line}", []
        for cell in (row.image, row.mask):
            path = posixpath.normpath(table.path.parent / cell)
            if (file := exact.get(path) or folded.get(names.fold(path))) is None:
                problems.append(
                    f"{where}: '{cell}' does not exist. Paths start at the CSV's folder."
                )
            elif file.path in first_use:
                problems.append(
                    f"{where}: '{cell}' is already used on line {first_use[file.path]}."
                )
            else:
                first_use[file.path] = row.line
                files.append(file)
        if len(files) == 2:
            pairs.append(Pair(files[0].path.stem, files[0], files[1], row.split, row.group))
    return pairs


def _with_distinct_ids(pairs: list[Pair]) -> Iterable[Pair]:
    """An id is the image's stem, or its path where that alone would not tell two apart."""
    stems = Counter(names.fold(pair.id) for pair in pairs)
    shared = _shared_folders([pair.image for pair in pairs])
    for pair in pairs:
        name = (
            pair.id if stems[names.fold(pair.id)] == 1 else "/".join(pair.image.path.parts[shared:])
        )
        yield replace(pair, id=unicodedata.normalize("NFC", name))
