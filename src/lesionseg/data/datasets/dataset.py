"""What the file of a dataset says about it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

# The shares of validation and test images, where we make the split.
USUAL_SHARES = {"val": 0.15, "test": 0.15}


@dataclass(frozen=True)
class Archive:
    """A published file. A zip holds a folder of its own name."""

    name: str
    checksum: str | None
    published_as: str | None = None  # the end of its publisher's address, if that is not its name

    @property
    def folder(self) -> str:
        return self.name.partition(".")[0]


@dataclass(frozen=True)
class Part:
    """One published split."""

    split: str | None
    count: int
    archives: tuple[Archive, ...] = ()  # of the images, then of the masks

    @property
    def images(self) -> str:
        return self.archives[0].folder

    @property
    def masks(self) -> str:
        return self.archives[-1].folder


@dataclass(frozen=True)
class Placed:
    """What a published file's path says. An image and its mask agree on all but `is_mask`."""

    is_mask: bool
    stem: str
    split: str | None = None


@dataclass(frozen=True)
class Dataset:
    title: str
    terms: str
    may_be_shared: bool  # whether its pixels and file names may leave the study
    address: str | None = None  # of the folder that holds its archives
    how_to_get: str = ""  # where there is no address
    parts: tuple[Part, ...] = ()  # the last is the one to test on
    # What each picture is, or None to pass it over. Without this, the files themselves must say.
    place: Callable[[PurePath], Placed | None] | None = None
    shares: Mapping[str, float] = field(default_factory=lambda: USUAL_SHARES)
    # The start of a table's name, and its headings for each image's name and for its group.
    groups_table: tuple[str, str, str] | None = None
    reads_exif: bool = True  # false if the masks fit the pixels as stored, whatever the tags say
    paper_resplits: bool = False  # whether `split: paper` divides the first part alone
    draw: Callable[[Path, int], None] | None = None  # generates it in a folder, from a seed

    @property
    def is_generated(self) -> bool:
        return self.draw is not None

    @property
    def is_own(self) -> bool:
        """Whether it is the user's, so that nothing is known of it in advance."""
        return not self.parts and not self.is_generated
