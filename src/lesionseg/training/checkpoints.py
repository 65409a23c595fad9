"""The state that a killed run resumes from."""

import os
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from lesionseg.files import staged_file
from lesionseg.terminal import say


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with staged_file(path) as partial, partial.open("wb") as file:
        torch.save(state, file)
        file.flush()
        os.fsync(file.fileno())


def load_checkpoint(path: Path) -> dict[str, Any] | None:
    if not path.exists():
        return None
    try:
        # torch writes checksums but does not read them.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip() is None:
                return torch.load(path, map_location="cpu", weights_only=True)
    except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError):
        pass
    say(f"The checkpoint {path} is damaged, so training starts from the beginning.")
    return None
