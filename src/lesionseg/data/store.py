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

_BLOCK = 512  # images
_FILES = ("pixels.bin", "edges.bin")


@dataclass(frozen=True)
class Sample:
    """A decoded pair. The outline keeps the mask's own size, for scoring."""

    identity: dict[str, str]  # its id, its signature, and a hash of the two below
    pixels: NDArray[np.uint8]
    outline: RLE


def write_store(folder: Path, size: tuple[int, int], samples: Iterable[Sample]) -> None:
    """Stream a whole dataset to disk. `Store.divide` then makes its splits."""
    folder.mkdir(parents=True)
    rows, stop = [], 0
    with (folder / "pixels.bin").open("wb") as pixels, (folder / "edges.bin").open("wb") as edges:
        for sample in samples:
            pixels.write(sample.pixels.data)
            edges.write(sample.outline.edges.astype("<u4").data)
            start, stop = stop, stop + len(sample.outline.edges)
            rows.append(sample.identity | {"size": sample.outline.size, "edges": [start, stop]})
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
        return self._read("pixels.bin", "u1", position * count, count).reshape(*self.size, 3)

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
        places: dict[int, tuple[BinaryIO, int]] = {}
        with ExitStack() as stack:
            for folder, positions in parts.items():
                self._write_all_but_pixels(folder, positions, about)
                file = stack.enter_context((folder / "pixels.bin").open("wb"))
                places |= {position: (file, slot) for slot, position in enumerate(positions)}
            # From the end, shrinking as it goes, so that the disk never holds the pixels twice.
            # Within a block it goes forwards, which is the way that disks read ahead.
            source = stack.enter_context((self.folder / "pixels.bin").open("r+b", buffering=0))
            count = self.size[0] * self.size[1] * 3
            order = sorted(places)
            for start in reversed(range(0, len(order), _BLOCK)):
                for position in order[start : start + _BLOCK]:
                    target, slot = places[position]
                    source.seek(position * count)
                    target.seek(slot * count)
                    target.write(source.read(count))
                source.truncate(order[start] * count)

    def _write_all_but_pixels(
        self, folder: Path, positions: Sequence[int], about: dict[str, object]
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        rows, stop = [], 0
        with (folder / "edges.bin").open("wb") as file:
            for position in positions:
                edges = self.outline(position).edges
                file.write(edges.data)
                start, stop = stop, stop + len(edges)
                rows.append(self.rows[position] | {"edges": [start, stop]})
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
