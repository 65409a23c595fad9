"""What tables and lists such as train.txt say about patients and splits."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath

from lesionseg.data import nested
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.groups.clues import Clue, Says, Values, are_many_and_small, identity, repeats
from lesionseg.data.groups.lookup import Lookup
from lesionseg.data.groups.paths import names_a_patient
from lesionseg.data.groups.sidecars import sidecar_tables
from lesionseg.data.pairs import Pair
from lesionseg.data.sheets import (
    Table,
    is_picture_name,
    is_text,
    is_unread_table,
    may_be_tables,
    overlong_lines,
    read_tables,
    text_of,
)
from lesionseg.data.words import (
    ATTRIBUTE,
    DIVISION,
    heading_kind,
    joined,
    plain,
    split_named,
    words,
)

_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "?", "unknown"}
_YES = {"1", "1.0", "true", "yes", "y", "x", "ja", "oui", "si", "wahr", "vrai"}
_NO = {"0", "0.0", "false", "no", "n", "nein", "non", "falsch", "faux"}
_SEXES = {"m", "f", "w", "h", "d", "男", "女", "м", "ж"}
_MEASURE = re.compile(r"-?\d+[.,]\d*[1-9]\d*")
_SPOILT = re.compile(r"#[A-Z/0]+[!?]|\d[.,]\d+E\+\d\d")  # by a spreadsheet
_ID = re.compile(r"\d{3,}(\.0)?|(?=.*\d)(?=.*[^\W\d]).+")


@dataclass
class Column:
    """Every column of one heading, in whichever tables."""

    heading: str
    files: list[str] = field(default_factory=list)
    cells: dict[int, dict[str, str]] = field(default_factory=dict)  # by pair: value and place
    strays: list[str] = field(default_factory=list)  # the rows that fit no image
    lists_pairs: bool = False
    merged_cells: bool = False


@dataclass
class Tables:
    clues: list[Clue] = field(default_factory=list)
    files: set[PurePosixPath] = field(default_factory=set)
    # What is wrong with a clue, by its name. It matters only if the clue is used.
    faults: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # Statements that fit no image, which matter if nothing else gives a "group" or a "split".
    unplaced: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def read_clues(pairs: Sequence[Pair], entries: Sequence[Entry], known: Iterable[Clue]) -> Tables:
    found, lists, tables = Tables(), [], sidecar_tables(pairs, entries)
    found.unplaced["group"] += [
        f"{entry.path}: a table in a format that lesionseg does not read. Replace it with a CSV"
        for entry in entries
        if is_unread_table(entry.path)
    ]
    for entry in may_be_tables(entries):
        content = entry.read()
        sheets = read_tables(content, entry.path)
        tables += sheets
        if (split := split_named(entry.path.stem)) and (sheets or is_text(entry.path)):
            lists.append((entry.path, split, sheets or content))
    if not tables and not lists:
        return found

    lookup = Lookup(pairs)
    columns: dict[str, Column] = {}
    left = [table for table in tables if not _gather(table, lookup, columns, found)]
    # A table or a list may name patients, where another table or the paths give their images.
    for clue in (*known, *(_clue(column, len(pairs), Tables()) for column in columns.values())):
        if clue.says in (Says.PATIENT, Says.CASE, Says.LIKELY_GROUP):
            lookup.add_groups(clue.values)
    for table in left:
        if not _gather(table, lookup, columns, found):
            _note_unplaced(table, found)
            # An older encoding of another script is read as Western text, so no name fits.
            if any(is_picture_name(cell) and not cell.isascii() for cell in chain(*table.columns)):
                found.unplaced["group"].append(
                    f"{table.path}: it names pictures, but none of these. If it is in an older "
                    "encoding, such as GBK or Windows-1251, save it as UTF-8"
                )
    found.clues = [_clue(column, len(pairs), found) for column in columns.values()]
    found.clues += _list_clue(lists, lookup, len(pairs), found)
    return found


def _label(cell: str) -> str:
    label = " ".join("".join(c for c in cell if c.isprintable() or c.isspace()).split())
    return "" if label.lower() in _BLANKS else label


def _gather(table: Table, lookup: Lookup, columns: dict[str, Column], found: Tables) -> bool:
    """Add a table's columns, if it names any of the images."""
    key, matches = lookup.rows_of(table)
    if not any(matches):
        return False
    found.files.add(table.path)
    paths = [at for at, cells in enumerate(table.columns) if any(map(is_picture_name, cells))]
    strays = [
        f"{table.path}, line {line}: '{cell}'"
        for line, cell, match in zip(table.lines, table.columns[key], matches, strict=True)
        if cell and not match
    ]
    for at, (heading, cells) in enumerate(zip(table.headings, table.columns, strict=True)):
        if at in paths:
            continue
        column = columns.setdefault(joined(heading) or heading, Column(heading))
        column.files.append(str(table.path))
        column.lists_pairs |= len(paths) > 1
        labels = list(map(_label, cells))
        column.merged_cells |= _filled_once(labels)
        found.faults[column.heading] += overlong_lines(table)
        if len(paths) < 2:  # a list of pairs has reported its own
            column.strays += strays
        for line, label, match in zip(table.lines, labels, matches, strict=True):
            for position in match:
                places = column.cells.setdefault(position, {})
                if label:
                    places.setdefault(label, f"{table.path}, line {line}")
    return True


def _filled_once(labels: list[str]) -> bool:
    """Whether each value stands only on the first of its rows, as merged cells are saved."""
    filled = [at for at, label in enumerate(labels) if label]
    followed = sum(at + 1 < len(labels) and not labels[at + 1] for at in filled)
    distinct = len({labels[at] for at in filled}) == len(filled)
    return len(filled) > 2 and filled[0] == 0 and distinct and 2 * followed >= len(filled)


def _clue(column: Column, count: int, found: Tables) -> Clue:
    faults = found.faults[column.heading]
    spellings: dict[tuple[str, ...], str] = {}
    values: list[str | None] = [None] * count
    for position, places in column.cells.items():
        labels = {spellings.setdefault(identity(label), label) for label in places}
        values[position] = min(labels, default=None)
        faults += [
            f"{place}: a spreadsheet has spoilt the cell ('{label}'). Restore its value, as text."
            for label, place in places.items()
            if _SPOILT.fullmatch(label)
        ]
        if len(labels) > 1:
            both = " and ".join(f"'{label}' ({place})" for label, place in places.items())
            faults.append(f"{column.files[0]}: one image has both {both}. Keep one.")
    if len(column.cells) < count:
        faults += _misspelt(column.strays, count - len(column.cells))
    if column.merged_cells:
        faults.append(
            f"{column.files[0]}: '{column.heading}' is filled only on the first of several rows, "
            "as merged cells are. Fill it in on every row."
        )
    says, values = _judge(column, values)
    first, *more = dict.fromkeys(column.files)
    origin = f"the column '{column.heading}' of {first}{f' and {len(more)} more' if more else ''}"
    is_flag = bool(split_named(column.heading))
    return Clue(column.heading, origin, says, values, column.lists_pairs, is_complete=is_flag)


def _misspelt(strays: list[str], unlisted: int) -> list[str]:
    """A row without an image is harmless, unless there is also an image without a row."""
    return [
        f"{stray} names no image, and some images are not listed ({unlisted}). Correct the name, "
        "remove the row, or list every image."
        for stray in strays
    ]


def _judge(column: Column, values: list[str | None]) -> tuple[Says, list[str | None]]:
    kind, counts = heading_kind(column.heading), Counter(filter(None, values))
    plainly = {plain(value) for value in counts}
    stated = sum(number for value, number in counts.items() if _is_split(value))
    if kind == "split" or (kind != "patient" and 2 * stated > counts.total()):
        return Says.SPLIT, values
    flagged = split_named(column.heading) if _is_flag(column.heading) else None
    if flagged and plainly <= _YES | _NO:
        return Says.SPLIT, _flagged_splits(flagged, values)

    described = 2 * sum(_is_description(value) for value in counts) > len(counts)
    # So few are the arms of a trial, or each patient's lesion 1 and 2.
    are_few = len(counts) < 4 and repeats(values) and not all(map(_ID.fullmatch, counts))
    are_few |= plainly <= _YES | _NO
    if kind == "patient":
        return Says.PATIENT, values
    if kind == "group" and column.lists_pairs:
        return Says.UNCLEAR if described else Says.PATIENT, values
    if kind in ("group", "case") and not described and not are_few:
        return Says.PATIENT if kind == "group" else Says.CASE, values
    if are_many_and_small(values) and all(map(names_a_patient, counts)):
        return Says.LIKELY_GROUP, values
    if not repeats(values) and not column.merged_cells:
        return Says.NOTHING, values
    if stated or any(map(DIVISION.fullmatch, words(column.heading))):
        return Says.DIVISION, values
    if difflib.get_close_matches(joined(column.heading), ["split", "partition"], cutoff=0.75):
        return Says.DIVISION, values
    is_plain = plainly <= _YES | _NO or plainly <= _SEXES or any(map(_MEASURE.fullmatch, counts))
    if kind in ("attribute", "image", "mask") or described or is_plain or not repeats(values):
        return Says.NOTHING, values
    are_ids = all(map(_ID.fullmatch, counts)) and are_many_and_small(values)
    return Says.LIKELY_GROUP if are_ids else Says.UNCLEAR, values


def _is_split(value: str) -> bool:
    return len(words(value)) < 3 and split_named(value) is not None


def _is_flag(heading: str) -> bool:
    """As `is_test` is, and `patch_test` is not."""
    return len(set(words(heading)) - {"is", "in", "for", "set", "use", "used"}) == 1


def _flagged_splits(split: str, values: Values) -> list[str | None]:
    return [split if value and plain(value) in _YES else None for value in values]


def _is_description(value: str) -> bool:
    found = words(value)
    return not any(map(str.isdigit, found)) and any(map(ATTRIBUTE.fullmatch, found))


def _note_unplaced(table: Table, found: Tables) -> None:
    for heading, cells in zip(table.headings, table.columns, strict=True):
        kind = heading_kind(heading)
        is_split = 2 * sum(map(_is_split, cells)) > len(cells)
        if is_split or (kind in ("patient", "case") and repeats(cells)):
            found.unplaced["split" if is_split else "group"].append(
                f"{table.path}: it has a column '{heading}', but no column names the images. "
                "Add their file names"
            )


def _may_be_list(path: PurePosixPath, first: str) -> bool:
    """A train.yaml or train.json is more often a model's settings."""
    return path.suffix.lower() not in nested.LARGEST or is_picture_name(first)


def _list_clue(
    lists: list[tuple[PurePosixPath, str, list[Table] | bytes]],
    lookup: Lookup,
    count: int,
    found: Tables,
) -> Iterator[Clue]:
    """From train.txt, val.csv and the like."""
    listed: list[dict[str, PurePosixPath]] = [{} for _ in range(count)]
    used, strays = [], []
    for path, split, content in lists:
        if isinstance(content, bytes):
            rows = lookup.lines_of(text_of(content), path)
        else:
            key, matches = lookup.rows_of(table := content[0])
            rows = list(zip(table.lines, table.columns[key], matches, strict=True))
            # Without a header, its first row has been taken for one.
            rows.append((1, "", lookup.find(table.headings[key], path)))
        positions = [position for _, _, match in rows for position in match]
        if positions:
            used.append(path)
            strays += [
                f"{path}, line {n}: '{cell}'" for n, cell, match in rows if cell and not match
            ]
        elif rows and len(words(path.stem)) == 1 and _may_be_list(path, rows[0][1]):
            found.unplaced["split"].append(
                f"{path}: it names none of the images (its first line is '{rows[0][1][:60]}'). "
                "List their file names"
            )
        for position in positions:
            # Pascal VOC's trainval.txt repeats the two other lists.
            is_union = joined(path.stem).startswith("trainval")
            listed[position].setdefault("trainval" if is_union else split, path)
    found.files.update(used)

    values: list[str | None] = []
    for position, splits in enumerate(listed):
        if "test" not in splits and len(splits) > 1:
            splits.pop("trainval", None)
        if len(splits) > 1:
            found.faults["lists"].append(
                f"{' and '.join(map(str, splits.values()))}: one image is in both lists "
                f"('{lookup.pairs[position].id}'). Keep it in one."
            )
        values.append(next(iter(splits), "").replace("trainval", "train") or None)
    # A list of everything, such as Training_metadata.csv, divides nothing.
    if len(set(values)) > 1:
        if None in values:
            found.faults["lists"] += _misspelt(strays, values.count(None))
        yield Clue("lists", ", ".join(map(str, used)), Says.SPLIT, values, is_complete=True)
