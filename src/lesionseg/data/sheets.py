"""A table as a person keeps it: a CSV, a workbook, or records in JSON or YAML."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import PurePath, PurePosixPath

import charset_normalizer

from lesionseg.data import names, nested
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.words import heading_kind, joined
from lesionseg.errors import UserError

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_CSVS = (".csv", ".tsv", ".tab")
_TEXTS = (".txt", ".lst", ".list", ".dat")  # which may hold anything
_UNREAD = (".parquet", ".feather", ".sqlite", ".accdb", ".mdb", ".numbers", ".sav", ".dta", ".rds")
_LINES_ABOVE_HEADER = 20
_MOST_KEYS = 200

Row = tuple[int, list[str]]  # a line's number, and its cells


@dataclass(frozen=True)
class Table:
    path: PurePosixPath
    headings: list[str]  # "column 1" and so on, where there are none
    lines: list[int]
    columns: list[list[str]]
    overlong: list[int]  # the lines with more cells than the header, which are left out

    def find(self, heading: str) -> int | None:
        """The column that a user means by this heading."""
        alike = [at for at, own in enumerate(self.headings) if joined(own) == joined(heading)]
        return self.headings.index(heading) if heading in self.headings else [*alike, None][0]


def is_picture_name(cell: str) -> bool:
    return "." in cell and names.is_image(PurePosixPath(cell))


def is_workbook(path: PurePath) -> bool:
    return path.suffix.lower() in _WORKBOOKS


def is_text(path: PurePath) -> bool:
    return path.suffix.lower() in (*_CSVS, *_TEXTS)


def is_unread_table(path: PurePath) -> bool:
    return path.name.lower().endswith(_UNREAD)


def may_be_tables(entries: Sequence[Entry]) -> list[Entry]:
    """Without the files that annotation tools write for each image, which can be thousands."""
    suffixes = [entry.path.suffix.lower() for entry in entries]
    others = [
        (entry, suffix)
        for entry, suffix in zip(entries, suffixes, strict=True)
        if suffix in (*_CSVS, *_TEXTS, *_WORKBOOKS, *nested.LARGEST)
        or (not suffix and "metadata" in entry.path.name.lower())
    ]
    stems = {entry.path.stem for entry in entries if others and names.is_image(entry.path)}
    repeats = Counter(entry.path.name for entry, _ in others)
    return [
        entry
        for entry, suffix in others
        if suffix not in (*_TEXTS, *nested.LARGEST)
        or (entry.path.stem not in stems and repeats[entry.path.name] < 20)
        if entry.size <= nested.LARGEST.get(suffix, entry.size)
    ]


def text_of(content: bytes) -> str:
    encodings = ["utf_8", "utf_16", "cp1252", "latin_1"]
    readings = charset_normalizer.from_bytes(content, threshold=100, cp_isolation=encodings)
    return str(min(readings, key=lambda reading: reading.encoding != "utf_8", default=""))


def read_tables(content: bytes, path: PurePosixPath) -> list[Table]:
    """One for each sheet that has at least two columns."""
    if path.suffix.lower() in nested.LARGEST:
        table = table_of(nested.records_of(nested.parsed(content, path)), path)
        return [table] if len(table.headings) > 1 else []
    if is_workbook(path):
        sheets = list(_workbook_rows(content, path))
    else:
        sheets = [_csv_rows(text_of(content), path)]
    filled = [
        [(line, [cell.strip() for cell in cells]) for line, cells in rows if "".join(cells).strip()]
        for rows in sheets
    ]
    tables = [_below_header(rows, path) for rows in filled if rows]
    return [table for table in tables if len(table.headings) > 1]


def table_of(records: Sequence[nested.Record], path: PurePosixPath) -> Table:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MOST_KEYS:  # some are names, and a column for each would fill the memory
        counts = Counter(key for record in records for key in record)
        keys = [key for key, _ in counts.most_common(_MOST_KEYS)]
    columns = [[_shown(record.get(key)).strip() for record in records] for key in keys]
    return Table(path, keys, list(range(1, len(records) + 1)), columns, [])


def _csv_rows(text: str, path: PurePosixPath) -> list[Row]:
    def rows(delimiter: str) -> Iterator[Row]:
        file = io.StringIO(text, newline=None)
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        return ((reader.line_num, cells) for cells in reader)

    def regularity(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in islice(rows(delimiter), 100) if len(cells) > 1)
        return widths.total(), max(widths, default=0)

    try:
        # A name may hold a space, so spaces part cells only under a line of headings.
        kinds = set(map(heading_kind, text[:200].partition("\n")[0].split()))
        spaced = " " if "image" in kinds and kinds & set(nested.STATING) else ""
        delimiter = max(",;\t|", key=regularity)
        return list(rows(delimiter if regularity(delimiter)[0] else spaced or delimiter))
    except csv.Error as error:
        if path.suffix.lower() in _TEXTS:
            return []
        raise UserError(f"{path}: not a readable CSV ({error}). Check its quotes.") from None


def _workbook_rows(content: bytes, path: PurePosixPath) -> Iterator[list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            yield [(line, list(map(_shown, cells))) for line, cells in enumerate(rows, 1)]
    except CalamineError as error:
        raise UserError(
            f"{path}: not a readable workbook ({error}). Save it as CSV, or remove it."
        ) from None


def _shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _below_header(rows: list[Row], path: PurePosixPath) -> Table:
    """A title or notes may stand above the header, and a list of files may have no header."""

    def likeness(row: Row) -> tuple[bool, int, int]:
        kinds = {heading_kind(cell) for cell in row[1]} - {None}
        filled = sum(map(bool, row[1]))
        # An id such as `img7` or `patient 7` has digits, so it is no heading of any kind.
        return filled > 1 and bool(kinds - {"attribute"}), filled + (not row[1][0]), -row[0]

    top = list(
        takewhile(lambda row: not any(map(is_picture_name, row[1])), rows[:_LINES_ABOVE_HEADER])
    )
    start, header = max(top, key=likeness) if top else (0, [""] * len(rows[0][1]))
    body = [(line, cells) for line, cells in rows if line > start and cells != header]
    width = len(header)
    fitting = [(line, cells) for line, cells in body if not any(cells[width:])]
    return Table(
        path,
        [heading or f"column {number}" for number, heading in enumerate(header, 1)],
        [line for line, _ in fitting],
        [[cells[at] if at < len(cells) else "" for _, cells in fitting] for at in range(width)],
        [line for line, cells in body if any(cells[width:])],
    )


def overlong_lines(table: Table) -> list[str]:
    return [
        f"{table.path}, line {line}: more cells than the header. Quote cells that hold a comma."
        for line in table.overlong
    ]
