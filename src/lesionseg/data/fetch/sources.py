"""What `data.source` holds, found without reading an image or downloading anything."""

import os
from functools import lru_cache
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from lesionseg.data import names
from lesionseg.data.config import DatasetRole
from lesionseg.data.datasets import DATASETS
from lesionseg.data.table import read_table
from lesionseg.errors import UserError
from lesionseg.study import Study


def address_of(role: DatasetRole) -> str | None:
    """Where to download from, or None for a local source."""
    source = role.config.source
    if source is None:
        return role.dataset.address
    return source if "://" in source else None


def published_archives(role: DatasetRole, address: str) -> list[str]:
    """The published archives, if `address` is a folder of them. It need not allow listing."""
    if names.is_archive(PurePosixPath(urlsplit(address).path)):
        return []
    return [archive.name for archive in role.archives]


def list_local(role: DatasetRole, study: Study) -> tuple[Path, list[str]]:
    """A root folder, and the files below it that belong to the dataset."""
    source = study.resolve(role.config.source or "")
    if not source.exists():
        raise UserError(
            f"{role.key}.source: {source} does not exist. A relative path starts at {study.root}."
        )
    if source.is_file():
        listed = _named_by(source) if names.is_table(source) else []
        return source.parent, [source.name, *listed]
    for made_by_us in (study.state, study.root / "data" / "prepared"):
        if made_by_us.resolve().is_relative_to(source.resolve()):
            raise UserError(
                f"{role.key}.source: {source} also holds the study's own outputs. "
                "Put the dataset in a folder of its own, such as data/photos."
            )

    start = len(str(source)) + 1
    files = [str(path)[start:].replace(os.sep, "/") for path in names.walk(source)]
    # An archive that was unpacked beside itself would give every image twice.
    files = [
        file
        for file in files
        if (unpacked := names.without_archive_suffix(file)) == file
        or not (source / unpacked).is_dir()
    ]
    return source, _of_parts(role, files) if role.archives else files


def _of_parts(role: DatasetRole, files: list[str]) -> list[str]:
    """Leave out other years and tasks, which often share a folder."""
    wanted = {names.fold(archive.folder) for archive in role.archives}
    known = {a.name for d in DATASETS.values() for part in d.parts for a in part.archives}
    found, chosen, other_archives = set(), [], []
    for file in files:
        if hits := wanted.intersection(names.fold(names.without_archive_suffix(file)).split("/")):
            found |= hits
            chosen.append(file)
        elif names.is_archive(PurePosixPath(file)) and PurePosixPath(file).name not in known:
            other_archives.append(file)
    return chosen if found == wanted else chosen + other_archives


def _named_by(table: Path) -> list[str]:
    """The files of a CSV that exist. `prepare` reports the rest, along with every other problem."""
    rows = read_table(table.read_bytes(), table.name, problems=[])
    if rows is None:
        raise UserError(f"{table}: no header with the columns 'image' and 'mask'. Add one.")

    @lru_cache(maxsize=1024)
    def by_folded_name(folder: Path) -> dict[str, str]:
        return {names.fold(name): name for name in os.listdir(folder)} if folder.is_dir() else {}

    found = set()
    for path in {os.path.normpath(path) for row in rows for path in (row.image, row.mask)}:
        real = Path()
        # Where the CSV was typed, letter case may not have mattered.
        for part in Path(path).parts:
            exact = os.path.exists(table.parent / real / part)
            real /= (
                part if exact else by_folded_name(table.parent / real).get(names.fold(part), part)
            )
        if (table.parent / real).is_file():
            found.add(real.as_posix())
    return sorted(found)


def listing(role: DatasetRole, study: Study) -> object:
    """A value that changes when the source does."""
    if role.dataset.is_generated:
        return None
    address = address_of(role)
    if address is None:
        root, files = list_local(role, study)
        stats = (os.stat(f"{root}/{file}") for file in files)
        return [
            (file, stat.st_size, stat.st_mtime_ns) for file, stat in zip(files, stats, strict=True)
        ]
    archives = published_archives(role, address)
    if archives and (role.config.verify or role.config.source is None):
        return None  # their checksums fix their content
    from lesionseg.data.fetch.remote import list_remote  # boto3 and requests are slow to import

    return [(file.name, file.size, file.version) for file in list_remote(address, archives)]
