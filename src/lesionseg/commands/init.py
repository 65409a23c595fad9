"""Making a study folder."""

import os
from pathlib import Path, PurePosixPath
from typing import Any

from lesionseg.commands.study_files import editable_yaml, git, outputs, study_files, yaml_text
from lesionseg.config import load_params, read_params
from lesionseg.data import names
from lesionseg.data.datasets import DATASETS
from lesionseg.data.fetch import sources
from lesionseg.errors import UserError
from lesionseg.steps.dvc_stages import FINGERPRINTS, HASHES
from lesionseg.steps.fingerprint import fingerprint
from lesionseg.study import Study
from lesionseg.system.terminal import say

_POINTER = "data/source.path"


def init(folder: Path, data: str | None = None) -> None:
    """`data` is a public dataset's name, or the path or address of one's own pairs."""
    files, study = study_files(), Study(folder.resolve())
    # DVC would delete a file that has the name of one of its outputs.
    taken = (str(FINGERPRINTS), *HASHES.values(), *outputs("for_git", "for_remote"))
    for name in (*files, ".dvc", ".git", _POINTER, *taken):
        if os.path.lexists(folder / name):
            raise UserError(f"{folder / name} already exists. Move it, or choose another folder.")
    if {"{", "}"} & set(str(study.root)):
        raise UserError(f"DVC fails in a folder with braces in its path. Rename {study.root}.")
    git(Path.cwd(), "--version")

    private = {}
    if data is not None:
        values = editable_yaml().load(files["params.yaml"])
        for section, settings in _settings_for(data).items():
            values[section].update(settings)
        if source := _checked_source(values, study):
            values["data"]["source"], private = _POINTER, {_POINTER: f"{source}\n"}
        files["params.yaml"] = yaml_text(values)

    for name, text in (files | private).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", errors="surrogateescape")
    fingerprint(read_params(folder / "params.yaml"), study, folder / FINGERPRINTS)
    _commit(folder, [*files, FINGERPRINTS.as_posix()])
    if not str(study.root).isascii():
        say(
            f"DVC's queue of experiments hangs in {study.root}, because that path is not plain "
            "ASCII. Move the study if you need `dvc exp run --queue` or `--temp`."
        )
    say(
        f"Made the study {folder}. There, {'' if data else 'edit params.yaml and '}run `dvc repro`."
    )


def _settings_for(data: str) -> dict[str, dict[str, str]]:
    if (dataset := DATASETS.get(data)) and not dataset.is_own:
        if dataset.is_generated:
            return {"data": {"name": data}}
        if dataset.how_to_get:
            raise UserError(
                f"--data {data}: it cannot be downloaded. Leave out --data, and name it in "
                f"params.yaml. {dataset.how_to_get}"
            )
        return {"data": {"name": data}, "model": {"name": "atto-fpn"}, "train": {"recipe": "quick"}}
    if "://" not in data:
        path = Path(os.path.abspath(os.path.expanduser(data)))
        if not data or not path.exists():
            public = ", ".join(name for name, dataset in DATASETS.items() if dataset.address)
            raise UserError(f"--data: '{data}' is neither a path that exists nor one of {public}.")
        data = str(path)
    return {"data": {"name": "custom", "source": data}, "train": {"start_from": "starter"}}


def _checked_source(values: Any, study: Study) -> Path | None:
    """The path of a local source, which is relative if it lies in the study."""
    role = load_params(editable_yaml().load(yaml_text(values)), study, "--data").data.roles[0]
    if not role.config.source or sources.address_of(role):
        sources.listing(role, study)
        return None
    source = study.resolve(role.config.source)
    paths = [PurePosixPath(file) for file in sources.list_local(role, study)[1]]
    # LabelMe's files can hold their photographs.
    if not any(
        names.is_image(p) or names.is_archive(p) or p.suffix.lower() == ".json" for p in paths
    ):
        raise UserError(f"--data: {source} holds no photographs. See docs/data.md for the layouts.")
    return source.relative_to(study.root) if source.is_relative_to(study.root) else source


def _commit(folder: Path, files: list[str]) -> None:
    """`dvc exp run` needs a commit and an author."""
    git(folder, "init")
    try:
        git(folder, "var", "GIT_COMMITTER_IDENT")
    except UserError:
        git(folder, "config", "user.name", "lesionseg")
        git(folder, "config", "user.email", "lesionseg@localhost")
        say("git does not know who you are, so this study commits as 'lesionseg'.")
    git(folder, "add", "--force", *files)
    git(folder, "commit", "--message", "Start a lesionseg study")
