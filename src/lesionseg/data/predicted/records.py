"""What a predicted folder remembers of each photograph, in a hidden folder beside the masks."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lesionseg.data.predicted.stamp import Status, checksum, hash_of, read_stamp, status_of
from lesionseg.errors import UserError
from lesionseg.records import Record

STATE = ".predictions"
MASK, OVERLAY, LABELME = "_segmentation.png", "_overlay.jpg", ".json"
TABLE, LESIONS, COCO = "predictions.csv", "lesions.csv", "coco.json"


class Entry(Record):
    """One photograph's record, `.predictions/records/<stem>.json`."""

    image: str  # as the user gave it
    # From the predicted folder and from the root: one holds if both move, the other if one does.
    places: tuple[str, str]
    photograph: str  # its checksum
    size: tuple[int, int]
    predicted: str  # the hash of the model's outline
    confidence: float
    review: bool
    mm_per_pixel: float | None = None
    skipped: bool = False
    # The rest describes the mask's file as it was last seen, and follows it when it changes.
    mask: str = ""  # the file's checksum
    outline: str = ""  # its outline's hash
    status: Status = "predicted"
    area: int | None = None  # unknown if the file is damaged or of another size
    lesions: list[list[float]] | None = None  # each one's measurements, once they are asked for

    def status_of(self, mask: bytes) -> Status:
        """Knows a mask even if some program has saved it again without its stamp."""
        if checksum(mask) == self.mask:
            return self.status
        if read_stamp(mask):
            return status_of(mask) or "corrected"
        return self.status if hash_of(mask) == self.outline else "corrected"

    def paths(self, folder: Path) -> list[Path]:
        """Where the photograph may lie."""
        return [Path(os.path.normpath(folder.resolve() / place)) for place in self.places]

    def find_photograph(self, folder: Path) -> tuple[Path, bytes]:
        """Where it now lies, and its content."""
        paths = self.paths(folder)
        for path in filter(Path.is_file, dict.fromkeys(paths)):
            if path.stat().st_size == int(self.photograph.partition("-")[0] or "-1", 16):
                content = path.read_bytes()
                if checksum(content) == self.photograph:
                    return path, content
        raise UserError(
            f"{paths[-1]} has moved or changed since it was outlined. If it has moved, run "
            f"`lesionseg predict` on its new folder with --out {folder}. That keeps each decision."
        )


@dataclass(frozen=True)
class Outlined:
    stem: str  # the mask's path in the folder, less MASK
    mask: Path
    status: Status
    entry: Entry


def is_predicted_folder(folder: Path) -> bool:
    return (folder / STATE).is_dir()


def stems(folder: Path) -> list[str]:
    records = os.path.join(folder, STATE, "records", "")
    found = (
        os.path.join(parent, name).removeprefix(records).removesuffix(".json")
        for parent, _, files in os.walk(records)
        for name in files
        if name.endswith(".json")
    )
    return sorted(found)


def places_of(photograph: Path, folder: Path) -> tuple[str, str]:
    whole = os.path.join(os.path.realpath(photograph.parent), photograph.name)
    return os.path.relpath(whole, os.path.realpath(folder)), whole


def record_path(folder: Path, stem: str, suffix: str = ".json") -> Path:
    return folder / f"{STATE}/records/{stem}{suffix}"


def read_entry(folder: Path, stem: str) -> Entry | None:
    try:
        return Entry.model_validate(json.loads(record_path(folder, stem).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None  # its mask's stamp still guards it, and `predict` writes the record again


def read_folder(folder: Path) -> Iterator[Outlined]:
    """Each mask that `predict` wrote here and that is still here, as it now stands."""
    for stem in stems(folder):
        mask = folder / f"{stem}{MASK}"
        if (entry := read_entry(folder, stem)) and mask.is_file():
            yield Outlined(stem, mask, entry.status_of(mask.read_bytes()), entry)
