"""Our own predictions among a dataset's files. Only those that a person has reviewed are truth."""

import json
import posixpath
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath, PureWindowsPath

from lesionseg.data.fetch.archives import Entry
from lesionseg.data.predicted import records
from lesionseg.data.predicted.stamp import Status, checksum, is_overlay, status_of
from lesionseg.errors import UserError

_TABLES = (records.TABLE, records.LESIONS)


@dataclass
class Predictions:
    statuses: dict[Entry, Status] = field(default_factory=dict)  # of masks
    photographs: dict[Entry, Entry] = field(default_factory=dict)  # where a record says whose
    by_products: set[Entry] = field(default_factory=set)  # overlays, tables and records


def find_predictions(entries: list[Entry]) -> Predictions:
    found = Predictions()
    recorded: dict[PurePosixPath, tuple[str, records.Entry]] = {}  # by mask, with its folder
    for entry in entries:
        with suppress(UserError, ValueError):  # a damaged file is reported when it is decoded
            if entry.path.name.endswith(records.OVERLAY) and is_overlay(entry.read()):
                found.by_products.add(entry)
            elif records.STATE in entry.path.parts:
                found.by_products.add(entry)
                folder, _, stem = str(entry.path).partition(f"{records.STATE}/records/")
                path = PurePosixPath(folder, stem.removesuffix(".json") + records.MASK)
                recorded[path] = folder, records.Entry.model_validate(json.loads(entry.read()))

    for entry in entries:
        if entry.path.suffix.lower() == ".png":
            with suppress(UserError):
                known = recorded.get(entry.path) if recorded else None
                if status := (known[1].status_of if known else status_of)(entry.read()):
                    found.statuses[entry] = status

    # A record names its photograph by name and content, which holds in an archive too.
    namesakes = defaultdict(list)
    for entry in entries if recorded else ():
        namesakes[entry.path.name, f"{entry.size:x}"].append(entry)
    for mask in found.statuses:
        if mask.path in recorded:
            folder, record = recorded[mask.path]
            name, size = PureWindowsPath(record.places[0]).name, record.photograph.partition("-")[0]
            place = PurePosixPath(posixpath.normpath(folder + record.places[0]))
            for entry in sorted(namesakes[name, size], key=lambda entry: entry.path != place):
                is_needed = found.statuses[mask] != "predicted"
                if not is_needed or checksum(entry.read()) == record.photograph:
                    found.photographs[mask] = entry
                    break

    folders = {folder for mask in found.statuses for folder in mask.path.parents}
    found.by_products |= {
        entry
        for entry in entries
        if folders and entry.path.name in _TABLES and entry.path.parent in folders
    }
    return found
