"""Taking over a folder that version 0.1.0 wrote, which kept no record of its photographs."""

import shutil
from pathlib import Path

from lesionseg.data.decode.rle import RLE
from lesionseg.data.predicted.records import (
    MASK,
    OVERLAY,
    STATE,
    TABLE,
    Entry,
    is_predicted_folder,
    places_of,
)
from lesionseg.data.predicted.stamp import (
    checksum,
    hash_of,
    is_overlay,
    read_outline,
    read_stamp,
    status_of,
)
from lesionseg.evaluation.metrics import count_runs
from lesionseg.predictions.derived import COLUMNS
from lesionseg.predictions.folder import Folder
from lesionseg.system.files import read_csv

_HEADER = f"{','.join(COLUMNS[:8])}\n".encode()
_ROUNDING = 0.002  # the share of a lesion that another machine's arithmetic may move


def is_output(content: bytes) -> bool:
    """Whether this is one of its overlays or untouched masks."""
    return is_overlay(content) or status_of(content) == "predicted"


def has_outline(mask: bytes, outline: RLE) -> bool:
    """The only sign that one of its masks is of the photograph that gave `outline`."""
    if (
        status_of(mask) != "predicted"
        or (old := read_outline(mask, "the mask")).size != outline.size
    ):
        return False
    both, was, now, _ = count_runs(old.edges, outline.edges, old.total)
    return was + now - 2 * both <= _ROUNDING * was


def adopt_table(folder: Folder) -> None:
    """Give each mask that its table lists a record. A table that has been edited stays as it is."""
    table = folder.path / TABLE
    if not table.is_file() or not table.read_bytes().startswith(_HEADER):
        return
    if is_predicted_folder(folder.path):  # then it is a later table, less its last column
        return
    try:
        entries = dict(_entry_of(folder, row) for row in read_csv(table))
    except (ValueError, TypeError, KeyError):
        return
    with folder.lock():
        for stem, entry in entries.items():
            if entry and not folder.entry(stem):
                adopt_overlay(folder, stem)
                folder.save_entry(stem, entry)
        _adopt(folder, TABLE)


def adopt_overlay(folder: Folder, stem: str) -> None:
    name = stem + OVERLAY
    if not folder.may_replace(name) and is_overlay((folder.path / name).read_bytes()):
        _adopt(folder, name)


def _adopt(folder: Folder, name: str) -> None:
    """Nothing proves that the file is untouched, so a copy is kept."""
    copy = folder.path / STATE / "0.1.0" / name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder.path / name, copy)
        folder.own(copy.read_bytes())


def _entry_of(folder: Folder, row: dict[str, str]) -> tuple[str, Entry | None]:
    """Raises ValueError for a row that it cannot have written."""
    image, name = (row[key].removeprefix("'") for key in ("image", "mask"))
    stem, size = name.removesuffix(MASK), (int(row["height"]), int(row["width"]))
    if len(row) != 8 or stem == name or ".." in Path(name).parts or Path(name).is_absolute():
        raise ValueError(name)
    review = {"True": True, "False": False}[row["review"]]
    if not folder.mask(stem).is_file() or read_stamp(mask := folder.mask(stem).read_bytes()):
        return stem, None
    # Its paths start where it was run, which is most often here or beside the folder.
    starts = (Path(), folder.path.resolve().parent, folder.path)
    path = next((start / image for start in starts if (start / image).is_file()), Path(image))
    predicted = (hash_of(mask) or "") if status_of(mask) == "predicted" else ""
    return stem, Entry(
        image=image,
        places=places_of(path, folder.path),
        photograph=checksum(path.read_bytes()) if path.is_file() else "",
        size=size,
        predicted=predicted,
        outline=predicted,
        confidence=float(row["confidence"]),
        review=review,
    )
