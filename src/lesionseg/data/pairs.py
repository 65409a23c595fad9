"""A photograph with its mask, before either is decoded."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TYPE_CHECKING

from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import fold

if TYPE_CHECKING:
    from lesionseg.data.decode.polygons import Annotated


@dataclass(frozen=True)
class Pair:
    id: str
    image: Entry
    mask: Entry
    split: str | None = None
    group: str | None = None
    polygons: "Annotated | None" = None  # if its mask is not a picture
    from_model: bool = False  # whether its mask is our prediction, accepted or corrected


@dataclass
class Pairing:
    pairs: list[Pair] = field(default_factory=list)
    unpaired: list[str] = field(default_factory=list)  # a message for each file with no partner
    predicted: list[str] = field(default_factory=list)  # our outlines that nobody has reviewed
    by_products: set[Entry] = field(default_factory=set)  # of `predict`, such as its tables

    def add_unpaired(self, entry: Entry, *, is_mask: bool) -> None:
        lack = "a mask without an image" if is_mask else "an image without a mask"
        self.unpaired.append(f"{entry.path}: {lack}. Add the other, or remove this one.")


def with_distinct_ids(pairs: list[Pair]) -> list[Pair]:
    """In order. An id is the image's stem, or its path where that would not tell two apart."""
    stems = Counter(fold(pair.id) for pair in pairs)
    levels = zip(*{pair.image.path.parts[:-1] for pair in pairs}, strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))

    def named(pair: Pair) -> Pair:
        name = pair.id if stems[fold(pair.id)] == 1 else "/".join(pair.image.path.parts[shared:])
        name = unicodedata.normalize("NFC", name)
        return pair if name == pair.id else replace(pair, id=name)

    return sorted(map(named, pairs), key=lambda pair: pair.id)
