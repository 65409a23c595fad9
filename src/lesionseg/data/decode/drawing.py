"""What a mask's file holds, before anything has decided which of its values is the lesion."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE


class Value(NamedTuple):
    """A colour. A grey level or a label is the same number three times."""

    red: float
    green: float
    blue: float
    alpha: float = 255

    @property
    def is_grey(self) -> bool:
        return self.red == self.green == self.blue

    @property
    def brightness(self) -> float:
        return self.red + self.green + self.blue if self.alpha else float("-inf")

    def distance(self, other: "Value") -> float:
        return max(abs(ours - theirs) for ours, theirs in zip(self, other, strict=True))

    def __str__(self) -> str:
        if not self.alpha:
            return "clear"
        return f"{self.red:g}" if self.is_grey else "#" + bytes(map(int, self[:3])).hex()


CLEAR, BLACK, WHITE = Value(0, 0, 0, 0), Value(0, 0, 0), Value(255, 255, 255)


@dataclass(frozen=True)
class Drawing:
    size: tuple[int, int]
    starts: NDArray[np.uint32]  # of each run of one value, row by row
    labels: NDArray[np.uint8]  # each run's place in `values`
    values: tuple[Value, ...]  # the darkest first
    surround: Value | None  # of two values, the one that lies around the other
    encoding: str  # files that one tool saved have the same
    indices: tuple[int, ...] = ()  # each value's place in the file's palette
    is_soft: bool = False  # whether smoothing or JPEG has left its values inexact
    is_turned: bool = False  # by an EXIF orientation of its own

    def outline(self, lesion: Sequence[bool]) -> RLE:
        """`lesion` says of each value whether it is lesion."""
        inside = np.array(lesion)[self.labels]
        changes = inside.copy()
        changes[1:] ^= inside[:-1]
        return RLE(self.size, self.starts[changes])

    @property
    def usual_ground(self) -> Value:
        """The skin's value, by its colours alone: the darkest, or the paper under a paint."""
        darkest, lightest = self.values[0], self.values[-1]
        return WHITE if lightest == WHITE and not darkest.is_grey else darkest
