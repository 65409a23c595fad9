"""The files that make a folder a study, which `init` writes and `upgrade` brings up to date."""

import io
import subprocess
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ruamel.yaml import YAML

from lesionseg.errors import UserError
from lesionseg.steps import dvc_stages
from lesionseg.steps.pipeline import STEPS, Folders
from lesionseg.system.files import claim, hash_file, set_aside, written

TEMPLATE = Path(__file__).parents[1] / "template"
_DVC_CACHE = ".dvc/cache/files/md5"
_COPIED = {
    "params.yaml": "params.yaml",
    "data/README.md": "data-readme.md",
    ".dvc/config": "dvc-config",
    ".dvcignore": "dvcignore",
}
_FOR_GIT = (
    *(".dvc/", ".dvcignore", ".gitattributes", ".gitignore", "*.dvc", "dvc.lock", "dvc.yaml"),
    *("params.yaml", "README.md", ".python-version", "*.py", "networks/*.py"),
    *("pipelines/*.yaml", "pipelines/papers/*.yaml", "pipelines/papers/dvc.lock"),
    *("data/README.md", "splits/seed-*.json", dvc_stages.FINGERPRINTS.as_posix()),
    *dvc_stages.HASHES.values(),
)


def study_files() -> dict[str, str]:
    """The text of each, by its path in a study."""
    heading = "# One model, from download to registry. `dvc repro` runs what has changed.\n"
    return {
        **{name: (TEMPLATE / file).read_text(encoding="utf-8") for name, file in _COPIED.items()},
        "dvc.yaml": heading + yaml_text(dvc_stages.pipeline()),
        ".gitignore": _gitignore(),
        ".gitattributes": "# DVC checks these byte by byte.\n/outputs/** -text\n",
        ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
        **dict.fromkeys(_anchors(), ""),
    }


def is_outdated(root: Path) -> bool:
    """Whether its dvc.yaml is that of 0.1.0, under which DVC deletes whole folders."""
    file = root / "dvc.yaml"
    return file.is_file() and b"outputs/fingerprints/download.json" in file.read_bytes()


def outputs(*kinds: str) -> list[str]:
    """The paths of the steps' outputs of these kinds, such as `for_git`."""
    return [
        (getattr(Folders, step.out) / name).as_posix()
        for step in STEPS.values()
        for kind in kinds
        for name in getattr(step, kind)
    ]


def _anchors() -> list[str]:
    """`dvc exp apply` deletes a folder that has new files and no tracked one, with all it holds.

    It saves the new files first, but not the ignored ones. So each such folder gets a tracked file.
    """
    files = ("networks/*", "pipelines/*", "splits/*", *outputs("for_git"))
    folders = {PurePosixPath(path).parent for path in files}
    return [f"{folder}/.gitkeep" for folder in sorted(folders)]


def restore_anchors(root: Path) -> None:
    """Put them back if the outputs have been cleared by hand."""
    missing = [name for name in _anchors() if not (root / name).exists()]
    if missing and (root / ".dvc").is_dir():
        for name in missing:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).touch()
        track(root, *missing)


def track(root: Path, *names: str) -> None:
    """Keep `dvc exp apply` from deleting these files' folders. See `_anchors`."""
    with suppress(UserError):  # a folder that git ignores altogether is safe as it is
        git(root, "add", *names)


def rescue_foreign_files(root: Path) -> None:
    """DVC clears these outputs before their step runs, so a user's file of that name must move."""
    lock = root / "dvc.lock"
    locked = lock.read_bytes() if lock.exists() else b""
    for step in STEPS.values():
        if not (names := {*step.for_git, *step.for_remote}):
            continue
        out = root / getattr(Folders, step.out)
        for name in sorted(names - written(out)):
            md5 = hash_file(out / name, "md5") if (out / name).is_file() else "not a file"
            if md5.encode() in locked or (root / _DVC_CACHE / md5[:2] / md5[2:]).exists():
                claim(out, [name])  # it came by git or DVC, from a clone or a queued experiment
            else:
                set_aside(out / name)


def _gitignore() -> str:
    lines = [
        "# Git takes only what is let in here, so photographs and their names stay out wherever",
        "# they lie. To let in more, add a line such as !/notes.md at the end.",
        "/*",
    ]
    for path in (*_FOR_GIT, *outputs("for_git"), *_anchors()):
        for folder in reversed(PurePosixPath(path).parents[:-1]):
            # DVC takes `folder/*` to ignore the folder itself, and then finds no dvc.yaml in it.
            anything = "?*" if folder.is_relative_to("pipelines") else "*"
            lines += [f"!/{folder}/", f"/{folder}/{anything}"]
        lines.append(f"!/{path}")
    lines.append("__pycache__/")  # in any folder that the user lets in, since they hold local paths
    return "".join(f"{line}\n" for line in dict.fromkeys(lines))


def editable_yaml() -> YAML:
    """It keeps comments, quotation marks and the order of keys."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def yaml_text(values: Any) -> str:
    editable_yaml().dump(values, text := io.StringIO())
    return text.getvalue()


def git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True, errors="replace"
        )
    except FileNotFoundError:
        raise UserError("DVC needs git, which is not installed. Install it first.") from None
    if done.returncode:
        raise UserError(f"`git {' '.join(arguments)}` failed in {folder}: {done.stderr.strip()}")
    return done.stdout
