"""Step 1: make the datasets local, check them, and list their files with checksums."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from lesionseg.data import names
from lesionseg.data.config import DataConfig, Use
from lesionseg.data.datasets import catalogue
from lesionseg.data.fetch import sources
from lesionseg.data.fetch.archives import open_entries
from lesionseg.data.pairing import find_pairs
from lesionseg.errors import Problems, UserError
from lesionseg.study import Study
from lesionseg.system.files import exclusive, hash_file, hash_json, staged_folder, write_json
from lesionseg.system.parallel import map_files
from lesionseg.system.terminal import say


def download(config: DataConfig, study: Study, out: Path) -> None:
    with staged_folder(out, ("manifest.json", "generated")) as folder:
        datasets = [_obtain(use, config.seed, study, folder) for use in config.uses]
        write_json(folder / "manifest.json", {"datasets": datasets})


def _obtain(use: Use, seed: int, study: Study, out: Path) -> dict[str, Any]:
    recorded_root = None  # generated images lie beside the manifest
    if use.config.name == "demo":
        from lesionseg.data.datasets.demo import draw_dataset

        root = out / "generated"
        if not root.exists():
            draw_dataset(root, seed)
        files = [path.relative_to(root).as_posix() for path in names.walk(root)]
    else:
        address = sources.address_of(use)
        root, files = _fetch(use, address, study) if address else sources.list_local(use, study)
        # Relative where it can be, so that the manifest is the same in every clone.
        recorded_root = (
            root.relative_to(study.root) if root.is_relative_to(study.root) else root
        ).as_posix()
    if not files:
        expected = (
            f" Expected {use.parts[0].images} and the like, as folders or zips."
            if use.parts
            else ""
        )
        raise UserError(f"{use.key}.source: {root} holds no files of this dataset.{expected}")

    checksums = _checksums(use, root, files)
    _check_counts(use, root, checksums, study)
    by_name = {Path(file).name: checksum for file, checksum in checksums.items()}
    published = [f"{name}.zip" for part in use.parts for name in (part.images, part.masks)]
    official = bool(published) and by_name == {
        name: catalogue.CHECKSUMS[name] for name in published
    }
    say(f"{catalogue.TITLES[use.config.name]}: {len(files)} files listed.")
    return {
        "name": use.config.name,
        "root": recorded_root,
        "official_files": official,
        "files": checksums,
    }


def download_folder(use: Use, address: str, study: Study) -> Path:
    return study.state / "downloads" / f"{use.config.name}-{hash_json(address)[:8]}"


def _fetch(use: Use, address: str, study: Study) -> tuple[Path, list[str]]:
    from lesionseg.data.fetch import (
        remote,
        transfer,  # slow to import, and local sources need neither
    )

    folder = download_folder(use, address, study)
    archives = sources.published_archives(use, address)
    with exclusive(folder, wait=True):
        if archives and use.config.verify:
            # A zip that is here is judged by its checksum, with no need for the network.
            if missing := [name for name in archives if not (folder / name).exists()]:
                transfer.download(remote.list_remote(address, missing), folder)
            return folder, archives
        files = remote.list_remote(address, archives)
        transfer.download(files, folder)
    return folder, [file.name for file in files]


def _checksums(use: Use, root: Path, files: list[str]) -> dict[str, str]:
    expected = (catalogue.CHECKSUMS if use.parts else {}) | use.config.checksums
    present = {Path(file).name for file in files}
    problems = [
        f"{use.key}.checksums names {name}, which the source does not hold."
        for name in use.config.checksums.keys() - present
    ]

    def checksum(file: str) -> str:
        wanted = expected.get(Path(file).name)
        algorithm = wanted.partition(":")[0] if wanted else "sha256"
        found = f"{algorithm}:{hash_file(root / file, algorithm)}"
        if wanted and found != wanted and use.config.verify:
            raise UserError(
                f"{root / file}: its checksum is {found}, not the expected {wanted}. Delete it and "
                f"fetch it again. To accept it, put its checksum under {use.key}.checksums, or set "
                f"{use.key}.verify to false."
            )
        return found

    checksums = dict(map_files(checksum, files, "Checking", problems))
    if problems:
        raise Problems(f"{use.key}.source", problems)
    return checksums


def _check_counts(use: Use, root: Path, checksums: dict[str, str], study: Study) -> None:
    with ExitStack() as stack:
        entries = open_entries(root, checksums, study.unpacked, stack)
        expected = (
            {"test": catalogue.PH2_COUNT}
            if use.config.name == "ph2"
            else {p.split: p.count for p in use.parts}
        )
        if not expected or not use.config.verify:
            return
        problems: list[str] = []
        pairs = find_pairs(use, entries, problems)
    for split, count in expected.items():
        if (found := sum(pair.split == split for pair in pairs)) != count:
            problems.append(
                f"Found {found} {split} pairs, where {catalogue.TITLES[use.config.name]} has "
                f"{count}. To use the files as they are, set {use.key}.verify to false."
            )
    if problems:
        raise Problems(str(root), problems)
