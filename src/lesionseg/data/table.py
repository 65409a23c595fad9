"""A CSV of images and masks, as a spreadsheet saves it."""

import csv
import difflib
import io
import re
from dataclasses import dataclass

import charset_normalizer

from lesionseg.data.names import fold
from lesionseg.errors import UserError, unknown

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_HEADINGS = {
    "image": r"(image|img|photo|photograph)s?(path|file|filename|name)?",
    "mask": r"(mask|segmentation)s?(path|file|filename|name)?",
    "split": r"split|subset|set",
    "group": r"(group|patient|subject|case)(id|no|nr|number|name|code)?",
}
_LINES_ABOVE_HEADER = 20
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True)
class Row:
    line: int
    image: str
    mask: str
    split: str | None
    group: str | None


def _columns(cells: list[str]) -> dict[str, list[int]]:
    headings = [re.sub(r"[\W_]", "", fold(cell)) for cell in cells]
    return {
        column: [at for at, heading in enumerate(headings) if re.fullmatch(pattern, heading)]
        for column, pattern in _HEADINGS.items()
    }


def read_table(content: bytes, name: str, problems: list[str]) -> list[Row] | None:
    """The rows, or None if this CSV has no `image` and `mask` columns."""
    text = str(
        charset_normalizer.from_bytes(
            content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
        ).best()
    )
    for number, line in enumerate(text.splitlines()[:_LINES_ABOVE_HEADER], start=1):
        for delimiter in ",;\t|":
            columns = _columns(line.split(delimiter))
            if columns["image"] and columns["mask"]:
                try:
                    return _read_rows(text, delimiter, number, name, problems)
                except csv.Error as error:
                    raise UserError(f"{name}: not a readable CSV ({error}).") from None
    return None


def _label(cell: str) -> str:
    """Equal for cells that look equal, or one patient would count as two."""
    label = " ".join("".join(c for c in fold(cell) if c.isprintable() or c.isspace()).split())
    return "" if label in _BLANKS else label


def _read_rows(
    text: str, delimiter: str, header_line: int, name: str, problems: list[str]
) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    header = next(cells for cells in reader if reader.line_num >= header_line)
    columns = _columns(header)
    for column, found in columns.items():
        if len(found) > 1:
            both = " and ".join(f"'{header[at]}'" for at in found)
            raise UserError(f"{name}: {both} could each be the {column} column. Rename one.")

    # Passing over a misspelt column would let a patient into two splits without a word.
    for heading in header:
        for column in ("split", "group", "patient"):
            absent = not columns["split" if column == "split" else "group"]
            if absent and difflib.get_close_matches(
                fold(heading), [column, f"{column}_id"], cutoff=0.75
            ):
                raise UserError(
                    f"{name}: is '{heading}' the {column} column? Name it '{column}', or "
                    "something else entirely."
                )

    rows = []
    for cells in reader:
        if not "".join(cells).strip() or cells == header:
            continue
        where = f"{name}, line {reader.line_num}"
        if "".join(cells[len(header) :]).strip():
            problems.append(
                f"{where}: more cells than the header. Quote names that hold '{delimiter}'."
            )
            continue
        image, mask, split, group = (
            cells[found[0]].strip() if found and found[0] < len(cells) else ""
            for found in columns.values()
        )
        split, group = _label(split), _label(group)
        if not image or not mask:
            problems.append(f"{where}: the {'mask' if image else 'image'} cell is empty.")
        elif split and split not in SPLIT_WORDS:
            problems.append(f"{where}: {unknown('split', split, ('train', 'val', 'test'))}")
        else:
            image, mask = (path.replace("\\", "/") for path in (image, mask))
            rows.append(Row(reader.line_num, image, mask, SPLIT_WORDS.get(split), group or None))
    return rows
