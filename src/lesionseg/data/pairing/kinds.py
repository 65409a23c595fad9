"""Telling masks from photographs by what they hold."""

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import not_

from lesionseg.data.config import DatasetRole
from lesionseg.data.decode.images import in_flight, open_upright
from lesionseg.data.decode.masks import is_drawing, read_drawing
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import fold, without_mask_mark
from lesionseg.data.words import heading_kind
from lesionseg.errors import UserError
from lesionseg.system.parallel import map_files

_NUMBER = re.compile(r"[0-9a-f]{12,}|\d+")
_WORD = re.compile(r"[^\W_]+|#")
_MAJORITY = 0.8


def chosen_by(role: DatasetRole, key: str, entries: list[Entry]) -> list[Entry] | None:
    """The files that `data.images` or `data.masks` names, if it is set."""
    if (given := getattr(role.config, key)) is None:
        return None
    pattern = fold(given).replace("\\", "/").replace("**/", "*").removeprefix("./").strip("/")
    pattern = pattern.replace("[", "[[]")
    # It may start at any folder, and name a folder.
    forms = "|".join(fnmatch.translate(f"*/{pattern}{end}") for end in ("", "/*"))
    chosen = [entry for entry in entries if re.match(forms, fold(f"/{entry.path}"))]
    if not chosen:
        raise UserError(
            f"{role.key}.{key}: no file matches '{given}'. The source has paths such as "
            f"{' and '.join(str(entry.path) for entry in entries[:1] + entries[1:][-1:])}."
        )
    return chosen


def sort_pictures(
    pictures: Sequence[Entry], problems: list[str]
) -> tuple[list[Entry], list[Entry]]:
    """The photographs and the masks.

    Files that are named alike are of one kind, so a few of them are looked at, and all only if
    those disagree. The odd one out keeps its family's kind, and decoding says what is wrong.
    """
    families = _families(pictures)
    errors: dict[Entry, str] = {}

    def look(entries: list[Entry], closely: bool = False) -> dict[Entry, bool]:
        def is_mask(entry: Entry) -> bool:
            try:
                content = entry.read()
                with in_flight(content, str(entry.path)):
                    is_flat = is_drawing(open_upright(content, str(entry.path), 256)[0])
            except UserError as error:
                errors[entry] = str(error)
                raise
            # A small lesion that was cut out on black is mostly flat too.
            return is_flat and (not closely or _reads_as_mask(content))

        return dict(map_files(is_mask, entries, "Looking", []))

    seen = look([entry for family in families for entry in _sample(family)])
    mixed = [family for family in families if len({seen[e] for e in family if e in seen}) != 1]
    seen |= look([e for family in mixed for e in family if e not in errors], closely=True)

    kinds: tuple[list[Entry], list[Entry]] = [], []
    for family in families:
        votes = Counter(seen[entry] for entry in family if entry in seen)
        usual = next((k for k, count in votes.items() if count >= _MAJORITY * votes.total()), None)
        for entry in family:
            if (kind := seen.get(entry) if usual is None else usual) is None:
                problems.append(errors[entry])
            else:
                kinds[kind].append(entry)
    return kinds if all(kinds) else _by_name([*kinds[0], *kinds[1]]) or kinds


def _by_name(pictures: list[Entry]) -> tuple[list[Entry], list[Entry]] | None:
    """Where all look alike, as diagrams and their masks do, half may be called masks."""
    called = [
        without_mask_mark(entry.path.stem) != entry.path.stem
        or any(heading_kind(folder) == "mask" for folder in entry.path.parts[:-1])
        for entry in pictures
    ]
    if not pictures or 2 * sum(called) != len(pictures):
        return None
    return list(compress(pictures, map(not_, called))), list(compress(pictures, called))


def _reads_as_mask(content: bytes) -> bool:
    try:
        read_drawing(content, "")
    except UserError:
        return False
    return True


def _families(pictures: Sequence[Entry]) -> list[list[Entry]]:
    """Files whose paths differ only in numbers, and in words that few files have."""
    shapes = defaultdict(list)
    for entry in pictures:
        shapes[_NUMBER.sub("#", fold(str(entry.path)))].append(entry)
    counts: Counter[str] = Counter()
    for shape, entries in shapes.items():
        counts.update(dict.fromkeys(_WORD.findall(shape), len(entries)))
    families: dict[object, list[Entry]] = defaultdict(list)
    for shape, entries in shapes.items():
        words = [word if counts[word] > 2 else "" for word in _WORD.findall(shape)]
        families[shape.count("/"), entries[0].path.suffix, *words] += entries
    return [sorted(family, key=lambda entry: str(entry.path)) for family in families.values()]


def _sample(family: list[Entry]) -> list[Entry]:
    """Neighbours from the start, the middle and the end: two kinds take turns, or form blocks."""
    middle = len(family) // 2
    return (
        family if len(family) <= 9 else family[:3] + family[middle - 1 : middle + 2] + family[-3:]
    )
