"""What `data.source` holds, found without reading an image or downloading anything."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from lesionseg.data import names
from lesionseg.data.config import DatasetRole
from lesionseg.data.datasets import DATASETS
from lesionseg.data.listed_pairs import files_named_by
from lesionseg.errors import UserError
from lesionseg.study import Study
from lesionseg.system.files import written

if TYPE_CHECKING:
    from lesionseg.data.fetch.remote import RemoteFile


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
    given = role.config.source or ""
    source = study.resolve(given)
    if not source.exists():
        advice = f"A relative path starts at {study.root}."
        if given.endswith(".path"):
            advice = f"Write the data's present path in {given}."
        raise UserError(f"{role.key}.source: {source} does not exist. {advice}")
    if source.is_file():
        listed = files_named_by(source) if names.is_table(source) else []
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
    raw, real = (study.root / "data" / "raw").resolve(), source.resolve()
    if raw.is_relative_to(real):  # `download` writes there too
        ours = {(raw / name).relative_to(real).as_posix() for name in written(raw)}
        files = [file for file in files if file not in ours]
    if role.archives:
        return source, _of_parts(role, files)
    return source, list(dict.fromkeys(files + _of_predictions(source, files)))


def _of_parts(role: DatasetRole, files: list[str]) -> list[str]:
    """Leave out other years and tasks, which often share a folder."""
    wanted = {names.fold(archive.folder) for archive in role.archives}
    known = {a.name for d in DATASETS.values() for part in d.parts for a in part.archives}
    found, chosen, other_archives = set(), [], []
    for file in files:
        *folders, name = names.fold(file).split("/")
        if hits := wanted.intersection([*folders, name.partition(".")[0]]):
            found |= hits
            chosen.append(file)
        elif names.is_archive(PurePosixPath(file)) and PurePosixPath(file).name not in known:
            other_archives.append(file)
    return chosen if found == wanted else chosen + other_archives


def _of_predictions(source: Path, files: list[str]) -> list[str]:
    """The hidden records of each folder that `predict` wrote, and photographs that lie outside."""
    above = {folder for file in files for folder in _folders_above(file.rpartition("/")[0])}
    folders = [
        source / folder
        for folder in sorted(above)
        if (source / folder / names.PREDICTION_RECORDS).is_dir()
    ]
    if not folders:
        return []
    from lesionseg.data.predicted import records  # it imports the decoders

    real, found = source.resolve(), []
    has_polygons = any(file.endswith(".json") for file in files)  # which may have been corrected
    for folder in folders:
        for outlined in records.read_folder(folder):
            found.append(records.record_path(folder, outlined.stem).relative_to(source).as_posix())
            if outlined.status != "predicted":
                photographs = [outlined.entry.find_photograph(folder)[0]]
            else:
                photographs = list(filter(Path.is_file, outlined.entry.paths(folder)))[
                    :has_polygons
                ]
            found += [Path(os.path.relpath(path, real)).as_posix() for path in photographs]
    return found


@cache
def _folders_above(folder: str) -> tuple[str, ...]:
    return (folder, *_folders_above(folder.rpartition("/")[0])) if folder else ("",)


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
    return [(file.name, file.size, file.version) for file in remote_files(role, address, archives)]


def remote_files(role: DatasetRole, address: str, archives: list[str]) -> "list[RemoteFile]":
    """These published archives, or else whatever is at `address`."""
    from lesionseg.data.fetch.remote import list_remote  # boto3 and requests are slow to import

    if not archives:
        return list_remote(address, [])
    ends = {archive.name: archive.published_as for archive in role.archives}
    at_publisher = role.config.source is None
    found = list_remote(address, [(at_publisher and ends[name]) or name for name in archives])
    return [replace(file, name=name) for file, name in zip(found, archives, strict=True)]
