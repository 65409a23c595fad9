"""Finding the images that a cell means: by path, name or stem, or by their folder or patient."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from lesionseg.data.groups.clues import Values, identity
from lesionseg.data.names import fold
from lesionseg.data.pairs import Pair
from lesionseg.data.sheets import Table, is_picture_name
from lesionseg.data.words import heading_kind, split_named

# What Roboflow and nnU-Net add to a photograph's own name.
_ADDED = re.compile(r"(_[a-z]{3,4})?\.rf\.\w+$|_0000$")
_SEPARATORS = re.compile(r"[;,|\n]"), re.compile(r" +")
_ROWS_TRIED = 2000  # to find the column that names the images


class Lookup:
    def __init__(self, pairs: Sequence[Pair]) -> None:
        self.pairs = pairs
        self._files: dict[str, set[int]] = defaultdict(set)
        self._wholes: dict[tuple[str, ...], set[int]] = defaultdict(set)  # folders and patients
        for position, pair in enumerate(pairs):
            for key in (*_keys(pair.image.path), *_keys(pair.mask.path)):
                self._files[key].add(position)
        for folder, positions in _by_folder(pairs).items():
            if not split_named(folder) and len(positions) < len(pairs):
                self._wholes[identity(folder)] |= positions

    def add_groups(self, values: Values) -> None:
        for position, value in enumerate(values):
            if value:
                # The folder patient7 is also `7` in a column of patients.
                for key in (identity(value), identity(re.sub("^(patient|case) ", "", value))):
                    self._wholes[key].add(position)

    def find(self, cell: str, file: PurePosixPath, row: Sequence[str] = ()) -> set[int]:
        """The pairs that a cell of `file` names. The rest of its row may say which folder."""
        if found := self._files_in(cell, file, row):
            return found
        text = _bare(cell)
        return set() if is_picture_name(text) else self._wholes.get(identity(text), set())

    def _files_in(self, cell: str, file: PurePosixPath, row: Sequence[str]) -> set[int]:
        """A cell may list several. `1,5` is a number."""
        for separator in _SEPARATORS:
            parts = list(filter(str.strip, separator.split(cell.strip("[]"))))
            if len(parts) > 1 and not any(map(str.isdigit, parts)):
                each = [self._file(part, file, row) for part in parts]
                if all(each):
                    return set().union(*each)
        return self._file(cell, file, row)

    def _file(self, cell: str, file: PurePosixPath, row: Sequence[str]) -> set[int]:
        if not (text := _bare(cell)):
            return set()
        is_file = is_picture_name(text)
        parts = posixpath.normpath(text.rpartition(".")[0] if is_file else text).split("/")
        beside = posixpath.normpath(posixpath.join(fold(str(file.parent)), *parts))
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        for key in (beside, *tails, parts[-1].lstrip("0")):
            if found := self._files.get(key):
                hints = (*row, file.parent.name, file.stem)
                return found if len(found) == 1 else self._narrowed(found, hints)
        return set()

    def _narrowed(self, found: set[int], hints: Sequence[str]) -> set[int]:
        for hint in hints:
            found = found & self._wholes.get(identity(hint), set()) or found
        if len(found) < 50:  # as when each split has a 1.jpg
            for split in filter(None, map(split_named, hints)):
                inside = {
                    at for at in found if split_named(str(self.pairs[at].image.path)) == split
                }
                found = inside or found
        return found

    def rows_of(self, table: Table) -> tuple[int, list[set[int]]]:
        """The column that names the images, and the pairs that each row is about."""

        def fitness(at: int) -> tuple[bool, int]:
            cells = list(dict.fromkeys(table.columns[at]))
            cells = cells[:: 1 + len(cells) // _ROWS_TRIED]
            hits = [cell for cell in cells if self.find(cell, table.path)]
            kind = heading_kind(table.headings[at])
            is_named = kind == "image" or any(map(is_picture_name, hits))
            # An age or a row's number can equal the name of 42.jpg.
            is_chance = kind == "attribute" or (
                kind in ("patient", "case")
                and all(map(str.isdigit, hits))
                and not any(identity(hit) in self._wholes for hit in hits)
            )
            return bool(hits) and is_named, 0 if is_chance and not is_named else len(hits)

        scores = list(map(fitness, range(len(table.columns))))
        key = scores.index(max(scores))
        rows = list(zip(*table.columns, strict=True))
        found = [self.find(r[key], table.path, r) if scores[key][1] else set() for r in rows]
        # A patient's row may have a column for each photograph.
        if unlisted := set(range(len(self.pairs))).difference(*found):
            stems = [re.sub(r"\d", "", heading) for heading in table.headings]
            for at in (at for at, (_, hits) in enumerate(scores) if hits and at != key):
                for line, row in enumerate(rows):
                    if stems[at] == stems[key] != "column " or not row[at].isdigit():
                        more = self._files_in(row[at], table.path, row)
                        found[line] = found[line] | (more & unlisted)
        return key, found

    def lines_of(self, text: str, file: PurePosixPath) -> list[tuple[int, str, set[int]]]:
        """Each line of a list, which may go on with the mask's path or a class."""
        lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
        rows = [
            (number, line, self.find(line, file) or self.find(line.split()[0], file))
            for number, line in lines
            if line and not line.startswith("#")
        ]
        has_header = len(rows) > 1 and not rows[0][2] and not re.search(r"[\d.]", rows[0][1])
        return rows[has_header:]


def _bare(cell: str) -> str:
    return fold(cell.replace("\\", "/").strip(" \u200b\ufeff\"'"))


def _keys(path: PurePosixPath) -> Iterator[str]:
    if is_picture_name(path.name):
        *folders, name = fold(str(path)).split("/")
        stem = name.rpartition(".")[0]
        yield from ("/".join([*folders[start:], stem]) for start in range(len(folders) + 1))
        yield _ADDED.sub("", stem)
        if stem.isdigit():  # a spreadsheet drops leading zeros
            yield stem.lstrip("0")


def _by_folder(pairs: Sequence[Pair]) -> dict[str, set[int]]:
    folders = defaultdict(set)
    for position, pair in enumerate(pairs):
        for folder in pair.image.path.parts[:-1]:
            folders[folder].add(position)
    return folders
