"""One split's images on disk, decoded and resized, which training reads as they are."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE, Mask
from lesionseg.errors import UserError
from lesionseg.system.files import hash_json, read_output, write_json

_BLOCK = 64  # images
_FILES = ("pixels.bin", "edges.bin")


@dataclass(frozen=True)
class Sample:
    """A decoded pair. The outline keeps the mask's own size, for scoring."""

    identity: dict[str, str]  # its id, its signature, and a hash of its pixels and outline
    slot: int  # where `put_pixels` left its pixels
    outline: RLE


def put_pixels(folder: Path, slot: int, pixels: NDArray[np.uint8]) -> None:
    """Any thread or process may call this, while `write_store` waits for its samples."""
    with open(f"{folder}/pixels.bin", "r+b") as file:
        file.seek(slot * pixels.nbytes)
        file.write(pixels.data)


def write_store(folder: Path, size: tuple[int, int], samples: Iterable[Sample]) -> None:
    """Stream a whole dataset to disk. `Store.divide` then makes its splits."""
    folder.mkdir(parents=True)
    (folder / "pixels.bin").touch()
    rows, stop = [], 0
    with (folder / "edges.bin").open("wb") as edges:
        for sample in samples:
            edges.write(sample.outline.edges.astype("<u4").data)
            start, stop = stop, stop + len(sample.outline.edges)
            about = {"size": sample.outline.size, "edges": [start, stop], "slot": sample.slot}
            rows.append(sample.identity | about)
    write_json(folder / "index.json", {"size": size, "images": rows})


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index: dict[str, Any] = read_output(folder / "index.json", "prepare")
        self.rows: list[dict[str, Any]] = self.index["images"]
        self.size: tuple[int, int] = tuple(self.index["size"])
        self._stamps = {name: _stamp((folder / name).stat()) for name in _FILES}

    def __len__(self) -> int:
        return len(self.rows)

    def pixels(self, position: int) -> NDArray[np.uint8]:
        count = self.size[0] * self.size[1] * 3
        slot = self.rows[position].get("slot", position)  # version 0.1.0 kept them in order
        return self._read("pixels.bin", "u1", slot * count, count).reshape(*self.size, 3)

    def outline(self, position: int) -> RLE:
        row = self.rows[position]
        start, stop = row["edges"]
        return RLE(tuple(row["size"]), self._read("edges.bin", "<u4", 4 * start, stop - start))

    def _read(self, name: str, kind: str, offset: int, count: int) -> NDArray[Any]:
        with (self.folder / name).open("rb") as file:
            if _stamp(os.fstat(file.fileno())) != self._stamps[name]:
                raise UserError(f"Another run replaced {self.folder} meanwhile. Run this again.")
            file.seek(offset)
            values = np.fromfile(file, kind, count)
        if len(values) != count:
            raise UserError(f"{self.folder / name} is cut short. Run `lesionseg prepare`.")
        return values

    def require_size(self, size: Sequence[int]) -> None:
        if self.size != tuple(size):
            raise UserError(
                f"{self.folder} holds images of {list(self.size)}, and the network takes "
                f"{list(size)}. Run `lesionseg prepare` with that train.size."
            )

    def small_mask(self, position: int) -> Mask:
        return self.outline(position).resized(self.size)

    def divide(self, parts: Mapping[Path, Sequence[int]], **about: object) -> None:
        """Move the images at these positions into new stores, which uses this one's pixels up."""
        # The largest part keeps the file. Each slot that it has no use for is filled from the
        # file's end, so few pixels are copied, and the disk never holds them twice.
        largest = max(parts, key=lambda folder: len(parts[folder]))
        count, path = self.size[0] * self.size[1] * 3, self.folder / "pixels.bin"
        owners = {self.rows[at]["slot"]: (folder, at) for folder in parts for at in parts[folder]}
        slots = {at: slot for slot, (_, at) in owners.items()}
        with ExitStack() as stack:
            source = stack.enter_context(path.open("r+b"))

            def copy(slot: int, target: BinaryIO, to: int) -> None:
                source.seek(slot * count)
                pixels = source.read(count)
                target.seek(to * count)
                target.write(pixels)
                slots[owners[slot][1]] = to

            files = {}
            for folder in parts:
                folder.mkdir(parents=True, exist_ok=True)
                files[folder] = stack.enter_context((folder / "pixels.bin").open("wb"))
            end = path.stat().st_size // count
            for slot in reversed(range(end)):
                if slot in owners:
                    if (folder := owners[slot][0]) == largest:
                        continue
                    copy(slot, files[folder], files[folder].tell() // count)
                if slot < (end := end - 1):
                    copy(end, source, slot)
                    owners[slot] = owners[end]
                if end % _BLOCK == 0:
                    source.truncate(end * count)
            source.truncate(end * count)
        path.replace(largest / "pixels.bin")
        for folder, positions in parts.items():
            self._write_index(
                folder, [self.rows[at] | {"slot": slots[at]} for at in positions], about
            )

    def _write_index(
        self, folder: Path, rows: list[dict[str, Any]], about: dict[str, object]
    ) -> None:
        """With the outlines of these rows."""
        stop = 0
        with (
            (self.folder / "edges.bin").open("rb") as source,
            (folder / "edges.bin").open("wb") as file,
        ):
            for row in rows:
                first, last = row["edges"]
                source.seek(4 * first)
                file.write(source.read(4 * (last - first)))
                row["edges"] = [stop, stop := stop + last - first]
        content = hash_json(
            [[row[k] for k in ("hash", "size", "fold") if k in row] for row in rows]
        )
        write_json(
            folder / "index.json", about | {"size": self.size, "hash": content, "images": rows}
        )


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_ino, status.st_mtime_ns


def training_data_hash(training: Store, validation: Store) -> str:
    return hash_json([training.index["hash"], validation.index["hash"]])
