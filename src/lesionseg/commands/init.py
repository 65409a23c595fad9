"""Making a study folder."""

import shutil
import subprocess
import sys
from pathlib import Path

from lesionseg.errors import UserError
from lesionseg.system.terminal import say

# In a checkout these are links to the repository's own files, and in a wheel they are copies.
TEMPLATE = Path(__file__).parents[1] / "template"
_FILES = {
    "study-dvc.yaml": "dvc.yaml",
    "params.yaml": "params.yaml",
    "data-readme.md": "data/README.md",
    **{
        f"papers-{name}.yaml": f"pipelines/papers/{name}.yaml"
        for name in ("dvc", "params", "experiments", "published")
    },
    "gitignore": ".gitignore",
}


def init(folder: Path) -> None:
    for name in (*_FILES.values(), ".dvc", ".git"):
        if (folder / name).exists():
            raise UserError(f"{folder / name} already exists. Choose a new or empty folder.")
    if shutil.which("git") is None:
        raise UserError("DVC needs git, which is not installed. Install it and run this again.")
    for source, name in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(TEMPLATE / source, folder / name)

    def run(*command: str) -> None:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise UserError(f"`{' '.join(command)}` failed in {folder}: {done.stderr.strip()}")

    run("git", "init")
    run(sys.executable, "-m", "dvc", "init")
    shutil.copyfile(TEMPLATE / "dvc-config", folder / ".dvc" / "config")
    shutil.copyfile(TEMPLATE / "dvcignore", folder / ".dvcignore")
    # `dvc exp run` needs a commit and an author. Only our files go in: photographs may lie here.
    try:
        run("git", "var", "GIT_COMMITTER_IDENT")
    except UserError:
        run("git", "config", "user.name", "lesionseg")
        run("git", "config", "user.email", "lesionseg@localhost")
        say("git does not know who you are, so this study commits as 'lesionseg'.")
    run("git", "add", ".dvc", ".dvcignore", *_FILES.values())
    run("git", "commit", "--message", "Start a lesionseg study")
    say(f"Made the study {folder}. There, edit params.yaml and run `dvc repro`.")
