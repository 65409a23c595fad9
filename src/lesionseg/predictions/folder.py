"""A predicted folder's files. Change them only under its lock.

Each file is written aside and renamed, and the mask has the last word: after a kill or an edit,
a record that no longer matches its mask is made again from it.
"""

import io
import json
import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE
from lesionseg.data.predicted.records import MASK, STATE, Entry, read_entry, record_path
from lesionseg.data.predicted.stamp import checksum
from lesionseg.system.files import exclusive, staged_file

_LOGITS = ".logits"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.edited: set[str] = set()  # overlays, polygons and tables that we had to leave alone
        # The checksum of every such file that we have written. Any other is a person's.
        self._ledger = path / STATE / "written"
        self._written: set[str] = set()

    def lock(self) -> AbstractContextManager[None]:
        return exclusive(self.path / STATE / "folder", wait=True)

    def mask(self, stem: str) -> Path:
        return self.path / f"{stem}{MASK}"

    def has(self, name: str) -> bool:
        return os.path.lexists(f"{self.path}/{name}")

    def entry(self, stem: str) -> Entry | None:
        return read_entry(self.path, stem)

    def save_entry(self, stem: str, entry: Entry) -> None:
        _write(record_path(self.path, stem), json.dumps(entry.model_dump()).encode())

    def save_mask(self, stem: str, content: bytes, *, durable: bool = False) -> None:
        """`durable` is for a person's work, which should outlast a power cut too."""
        _write(self.mask(stem), content, durable)

    def save_logits(self, stem: str, excess: NDArray[np.float16], outline: RLE) -> None:
        """How far each logit is above the cut, and the outline, which rounding would shift."""
        file = io.BytesIO()
        for array in (excess, outline.edges):
            np.save(file, array)
        _write(record_path(self.path, stem, _LOGITS), file.getvalue())

    def read_logits(self, stem: str, entry: Entry) -> tuple[NDArray[np.float32], RLE] | None:
        path = record_path(self.path, stem, _LOGITS)
        with suppress(OSError, ValueError, EOFError), path.open("rb") as file:
            excess, outline = np.load(file), RLE(entry.size, np.load(file))
            if outline.hash == entry.predicted:
                return excess.astype(np.float32), outline
        return None

    def may_replace(self, name: str) -> bool:
        if not self.has(name):
            return True
        if not (self.path / name).is_file():
            return False
        found = checksum((self.path / name).read_bytes())
        if found not in self._written and self._ledger.exists():  # perhaps by another command
            self._written = set(self._ledger.read_text("ascii", "replace").split())
        return found in self._written

    def own(self, content: bytes) -> None:
        """Let a file with this content be replaced."""
        if (found := checksum(content)) not in self._written:
            with self._ledger.open("a") as ledger:
                ledger.write(f"\n{found}")
            self._written.add(found)

    def write(self, name: str, content: bytes) -> None:
        """Write what is derived from the masks, unless a person has changed the file."""
        if self.may_replace(name):
            self.own(content)
            _write(self.path / name, content)
        else:
            self.edited.add(name)


def _write(path: Path, content: bytes, durable: bool = False) -> None:
    with staged_file(path) as partial, partial.open("wb") as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())
