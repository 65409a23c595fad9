"""A binary mask as run lengths: a few kilobytes at any size, and quick to compare."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def run_starts(values: NDArray[Any]) -> NDArray[np.intp]:
    """The positions in a flat array at which the value differs from the one before."""
    return np.flatnonzero(values[1:] != values[:-1]) + 1


@dataclass(frozen=True)
class RLE:
    size: tuple[int, int]
    # Positions, row by row, where skin turns to lesion and back. It starts as skin.
    edges: NDArray[np.uint32]

    @classmethod
    def of(cls, mask: Mask) -> "RLE":
        flat = mask.ravel()
        return cls.from_runs((mask.shape[0], mask.shape[1]), run_starts(flat), bool(flat[0]))

    @classmethod
    def from_runs(
        cls, size: tuple[int, int], starts: NDArray[np.intp], lesion_first: bool
    ) -> "RLE":
        return cls(size, (np.insert(starts, 0, 0) if lesion_first else starts).astype(np.uint32))

    @property
    def total(self) -> int:
        return self.size[0] * self.size[1]

    @property
    def hash(self) -> str:
        return hashlib.sha256(np.append(self.edges, self.size).astype("<u4").data).hexdigest()[:16]

    @property
    def area(self) -> int:
        starts, stops = (int(self.edges[first::2].sum(dtype=np.int64)) for first in (0, 1))
        return stops - starts + self.total * (len(self.edges) % 2)

    def _run_lengths(self) -> NDArray[Any]:
        return np.diff(self.edges.astype(np.int64), prepend=0, append=self.total)

    def mask(self) -> Mask:
        lengths = self._run_lengths()
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(self.size)

    def at(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Mask:
        return np.searchsorted(self.edges, rows * self.size[1] + columns, side="right") % 2 == 1

    def resized(self, size: tuple[int, int]) -> Mask:
        """The mask sampled at the centre of each new pixel."""
        rows, columns = map(_centres, size, self.size)
        if size[0] > self.size[0]:  # rows that repeat are not in order
            return self.at(rows[:, None], columns)
        # Each edge is looked up among the new pixels, since there are fewer edges than pixels.
        passed = (rows[:, None] * self.size[1] + columns).ravel()
        bounds = np.concatenate(([0], passed.searchsorted(self.edges), [len(passed)]))
        inside = np.zeros(len(bounds) - 1, bool)
        inside[1::2] = True
        return inside.repeat(bounds[1:] - bounds[:-1]).reshape(size)


@lru_cache(maxsize=64)
def _centres(new: int, old: int) -> NDArray[np.intp]:
    return (2 * np.arange(new) + 1) * old // (2 * new)
