"""One split's images on disk, decoded and resized, which training reads as they are."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.outline import Mask, Outline
from lesionseg.errors import UserError
from lesionseg.files import read_output, write_json


@dataclass(frozen=True)
class Sample:
    """A decoded pair. The outline keeps the mask's own size, for scoring."""

    pixels: NDArray[np.uint8]
    outline: Outline


def write_store(
    folder: Path,
    size: tuple[int, int],
    samples: Iterable[tuple[dict[str, str], Sample]],
    **about: object,
) -> None:
    """Stream samples to disk, each with the text that identifies it."""
    folder.mkdir(parents=True, exist_ok=True)
    rows, edge_count, digest = [], 0, hashlib.sha256()
    with (folder / "pixels.bin").open("wb") as pixels, (folder / "edges.bin").open("wb") as edges:
        for identity, sample in samples:
            outline = sample.outline
            for file, array in ((pixels, sample.pixels), (edges, outline.edges.astype("<u4"))):
                file.write(array.data)
                digest.update(array.data)
            span = [edge_count, edge_count + len(outline.edges)]
            edge_count = span[1]
            rows.append(identity | {"size": outline.size, "edges": span})
    digest.update(repr([(row["size"], row["edges"]) for row in rows]).encode())
    index = about | {"size": size, "hash": digest.hexdigest(), "images": rows}
    write_json(folder / "index.json", index)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index: dict[str, Any] = read_output(folder / "index.json", "prepare")
        self.rows: list[dict[str, Any]] = self.index["images"]
        self.size: tuple[int, int] = tuple(self.index["size"])

    def __len__(self) -> int:
        return len(self.rows)

    def pixels(self, position: int) -> NDArray[np.uint8]:
        count = self.size[0] * self.size[1] * 3
        flat = np.fromfile(self.folder / "pixels.bin", np.uint8, count, offset=position * count)
        return flat.reshape(*self.size, 3)

    def outline(self, position: int) -> Outline:
        row = self.rows[position]
        start, stop = row["edges"]
        edges = np.fromfile(self.folder / "edges.bin", "<u4", stop - start, offset=4 * start)
        return Outline(tuple(row["size"]), edges)

    def sample(self, position: int) -> Sample:
        return Sample(self.pixels(position), self.outline(position))

    def require_size(self, size: Sequence[int]) -> None:
        if self.size != tuple(size):
            raise UserError(
                f"{self.folder} holds images of {list(self.size)}, and the network takes "
                f"{list(size)}. Run `lesionseg prepare` with that train.size."
            )

    def small_mask(self, position: int) -> Mask:
        return self.outline(position).resized(self.size)
