"""Pairs that a table lists: the path of a photograph and of its mask in each row."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath

from lesionseg.data import names, nested
from lesionseg.data.config import DatasetRole
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.pairs import Pair
from lesionseg.data.sheets import Table, is_picture_name, may_be_tables, overlong_lines, read_tables
from lesionseg.data.words import heading_kind, split_named
from lesionseg.errors import UserError, unknown

Locate = Callable[[Table, str], Entry | None]

# In bits a pixel. A mask's few values stay under it, even when saved as JPEG.
_MOST_MASK_ENTROPY = 3.5


def listed_pairs(
    role: DatasetRole, entries: Sequence[Entry], problems: list[str], missing: list[str]
) -> list[Pair] | None:
    """None if no table lists images and masks. Rows that lack a file are added to `missing`."""
    tables = [
        table
        for entry in may_be_tables(entries)
        # Annotation tools' JSON lists files too, in ways of its own.
        if entry.path.suffix.lower() not in nested.LARGEST
        for table in read_tables(entry.read(), entry.path)
    ]
    locate = _locator(entries if tables else [])
    found = [(table, columns) for table in tables if (columns := _columns(table, role, locate))]
    if not found:
        return None
    if len(found) > 1 and not all(split_named(table.path.as_posix()) for table, _ in found):
        both = " and ".join(str(table.path) for table, _ in found)
        problems.append(
            f"{both}: each lists images and masks. Keep one, or give one as the source."
        )
        return []

    pairs = []
    first_use: dict[PurePosixPath, str] = {}
    for table, (images, masks) in found:
        problems += overlong_lines(table)
        for line, *cells in zip(
            table.lines, table.columns[images], table.columns[masks], strict=True
        ):
            where, files = f"{table.path}, line {line}", []
            for kind, cell in zip(("image", "mask"), cells, strict=True):
                if not cell:
                    missing.append(f"{where}: the {kind} cell is empty. Fill it in.")
                elif (file := locate(table, cell)) is None:
                    missing.append(
                        f"{where}: '{cell}' does not exist. Paths start at the CSV's folder."
                    )
                elif file.path in first_use:
                    problems.append(f"{where}: '{cell}' is already used on {first_use[file.path]}.")
                else:
                    first_use[file.path] = f"line {line}" if len(found) == 1 else where
                    files.append(file)
            if len(files) == 2:
                pairs.append(Pair(files[0].path.stem, files[0], files[1]))
    return pairs


def _locator(entries: Sequence[Entry]) -> Locate:
    exact = {str(entry.path): entry for entry in entries}
    folded = {names.fold(path): entry for path, entry in exact.items()}
    by_name = defaultdict(list)
    for entry in entries:
        by_name[names.fold(entry.path.name)].append(entry)

    def locate(table: Table, cell: str) -> Entry | None:
        cell = cell.replace("\\", "/")
        path = posixpath.normpath(posixpath.join(table.path.parent, cell))
        if file := exact.get(path) or folded.get(names.fold(path)):
            return file
        # A bare name will do if only one file has it, and so will a path from another machine.
        if len(namesakes := by_name.get(names.fold(cell), [])) == 1:
            return namesakes[0]
        parts = names.fold(cell).split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts) - 1))
        return next((folded[tail] for tail in tails if tail in folded), None)

    return locate


def _columns(table: Table, role: DatasetRole, locate: Locate) -> tuple[int, int] | None:
    """Which columns are the images and the masks, if the table has both."""
    paths = [at for at, cells in enumerate(table.columns) if any(map(is_picture_name, cells))]
    if len(paths) < 2:
        return None
    chosen: dict[str, int] = {}
    for kind in ("image", "mask"):
        if heading := role.config.columns.get(kind):
            if (at := table.find(heading)) is None:
                mistake = unknown("heading", heading, table.headings)
                raise UserError(f"{role.key}.columns.{kind}: {table.path} has an {mistake}")
            chosen[kind] = at
    for kind in ("image", "mask"):
        free = [at for at in paths if at not in chosen.values()]
        named = [at for at in free if heading_kind(table.headings[at]) == kind]
        if kind not in chosen and len(named) == 1:
            chosen[kind] = named[0]

    if len(chosen) < 2:
        free = [at for at in paths if at not in chosen.values()]
        holds = {at: _holds(table, at, locate) for at in free}
        # It may be a list of thumbnails, of old names, or of each patient's photographs.
        if "mask" not in chosen and not {"image", "mask"} <= {*holds.values(), *chosen}:
            return None
        for kind in sorted({"image", "mask"} - chosen.keys()):
            fitting = [at for at in free if holds[at] == kind]
            if len(fitting := fitting or free) > 1:
                both = " and ".join(f"'{table.headings[at]}'" for at in fitting)
                raise UserError(
                    f"{table.path}: {both} could each be the {kind} column. Say which, as in "
                    f"`{role.key}.columns: {{{kind}: {table.headings[fitting[0]]}}}`."
                )
            chosen[kind] = fitting[0]
    return chosen["image"], chosen["mask"]


def _holds(table: Table, column: int, locate: Locate) -> str | None:
    """Whether a column's first readable picture is an image or a mask."""
    from lesionseg.data.decode.images import read_photograph  # listing a source needs no decoder

    for cell in table.columns[column][:20]:
        if file := locate(table, cell):
            with suppress(UserError):
                picture, _ = read_photograph(file.read(), cell, (64, 64))
                return "mask" if picture.convert("L").entropy() < _MOST_MASK_ENTROPY else "image"
    return None


def files_named_by(table: Path) -> list[str]:
    """The pictures of a table that exist. `prepare` reports the rest, with every other problem."""
    columns = [
        cells
        for sheet in read_tables(table.read_bytes(), PurePosixPath(table.name))
        for cells in sheet.columns
        if any(map(is_picture_name, cells))
    ]
    if len(columns) < 2:
        raise UserError(
            f"{table}: it does not have the paths of images in one column and of masks in another. "
            "Add them, or give the folder that holds the dataset as the source."
        )
    cells = {os.path.normpath(cell.replace("\\", "/")) for column in columns for cell in column}
    return sorted(set(_existing(table.parent, cells)))


def _existing(root: Path, paths: set[str]) -> Iterator[str]:
    @lru_cache(maxsize=1024)
    def by_folded_name(folder: Path) -> dict[str, str]:
        return {names.fold(name): name for name in os.listdir(folder)} if folder.is_dir() else {}

    for path in paths:
        real = Path()
        # Where the table was typed, letter case may not have mattered.
        for part in Path(path).parts:
            exact = os.path.exists(root / real / part)
            real /= part if exact else by_folded_name(root / real).get(names.fold(part), part)
        if os.path.isfile(root / real):
            yield real.as_posix()
