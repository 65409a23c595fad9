"""Downloading and preparing in a pod, with the archives and the split file kept in the state."""

import tempfile
from pathlib import Path

from lesionseg.data.config import DataConfig
from lesionseg.data.decode.images import Size
from lesionseg.data.fetch import sources
from lesionseg.errors import UserError
from lesionseg.steps import download as download_step
from lesionseg.steps import prepare as prepare_step
from lesionseg.study import Study
from lesionseg.system.files import read_json


def download(config: DataConfig, study: Study, out: Path) -> None:
    folders = [
        download_step.download_folder(role, address, study)
        for role in config.roles
        if not role.config.dataset.is_generated
        and (address := sources.address_of(role))
        # Files that are in the user's own bucket need no second copy there.
        and not (role.config.source or "").startswith("s3://")
    ]
    for folder in folders:
        study.mirror.restore(folder)
    restored = _files(folders)
    download_step.download(config, study, out)
    study.mirror.keep(*sorted(path for path, _ in _files(folders) - restored))


def _files(folders: list[Path]) -> set[tuple[Path, int]]:
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {(path, path.stat().st_mtime_ns) for path in paths}


def prepare(config: DataConfig, size: Size, study: Study, raw: Path, out: Path) -> None:
    """`raw` lists files that were on another pod's disk, so they are fetched and checked again."""
    with tempfile.TemporaryDirectory() as folder:
        again = Path(folder, "raw")
        download(config, study, again)
        if read_json(again / "manifest.json") != read_json(raw / "manifest.json"):
            raise UserError("The source changed after the download step. Start the run again.")
    prepare_here(config, size, study, raw, out)


def prepare_here(config: DataConfig, size: Size, study: Study, raw: Path, out: Path) -> None:
    splits = study.splits_file(config.seed)
    study.mirror.restore(splits)
    prepare_step.prepare(config, size, study, raw, out)
    study.mirror.keep(splits)
