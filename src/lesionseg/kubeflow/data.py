"""Downloading and preparing in a pod, with the archives and the split file kept in the state."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lesionseg.data.config import DataConfig
from lesionseg.data.decode.images import Size
from lesionseg.data.fetch import sources
from lesionseg.errors import Problems, UserError
from lesionseg.kubeflow.job import may_be_shown
from lesionseg.steps import download as download_step
from lesionseg.steps import prepare as prepare_step
from lesionseg.study import Study
from lesionseg.system.files import read_json
from lesionseg.system.terminal import console, say


def download(config: DataConfig, study: Study, out: Path) -> None:
    folders = [
        download_step.download_folder(role, address, study)
        for role in config.roles
        if not role.dataset.is_generated
        and (address := sources.address_of(role))
        # Files that are in the user's own bucket need no second copy there.
        and not (role.config.source or "").startswith("s3://")
    ]
    for folder in folders:
        study.mirror.restore(folder)
    restored = _files(folders)
    with _private_problems(config, study):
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
    with _private_problems(config, study), console.capture() as said:
        prepare_step.prepare(config, size, study, raw, out)
    study.mirror.keep(splits)
    if may_be_shown(config):
        say(said.get(), end="")
    else:
        say(f"Prepared. What was found names private files, so it is in {_kept(said.get(), study)}")


@contextmanager
def _private_problems(config: DataConfig, study: Study) -> Iterator[None]:
    """Kubeflow shows a pod's log to everyone who can open the run."""
    try:
        yield
    except Problems as error:
        if may_be_shown(config) or "KUBERNETES_SERVICE_HOST" not in os.environ:
            raise
        place = _kept("".join(f"{problem}\n" for problem in error.problems), study)
        raise UserError(
            f"The data has problems that name private files. They are listed in {place}"
        ) from None


def _kept(text: str, study: Study) -> str:
    """Write the text into the state, and give its place there."""
    file = study.state / "data.log"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8", "backslashreplace")
    study.mirror.keep(file)
    return f"{str(study.prefix or study.root).rstrip('/')}/{file.relative_to(study.root)}"
