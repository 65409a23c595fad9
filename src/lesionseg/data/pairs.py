"""A photograph with its mask, before either is decoded."""

from dataclasses import dataclass

from lesionseg.data.fetch.archives import Entry


@dataclass(frozen=True)
class Pair:
    id: str
    image: Entry
    mask: Entry
    split: str | None = None
    group: str | None = None
