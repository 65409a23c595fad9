"""data/raw/manifest.json: the files that `download` found, for `prepare` to read."""

from lesionseg.records import Record


class ListedDataset(Record):
    name: str
    root: str | None  # None for generated images, which lie beside the manifest
    official_files: bool
    files: dict[str, str]  # each path below the root, and its checksum


class Listing(Record):
    datasets: list[ListedDataset]
