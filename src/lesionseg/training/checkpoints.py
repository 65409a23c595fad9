"""The state that a killed run resumes from."""

import os
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from lesionseg.system.files import staged_file
from lesionseg.system.terminal import say


def save_checkpoint(path: Path, state: dict[str, Any]) -> None:
    with staged_file(path) as partial, partial.open("wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # it hides a full disk behind an error of its own
            raise error.__context__ or error from None
        file.flush()
        os.fsync(file.fileno())


def load_checkpoint(path: Path) -> dict[str, Any] | None:
    if not path.exists():
        return None
    # Damage raises errors of a dozen kinds. A file that cannot be opened is another matter.
    with path.open("rb") as file, suppress(Exception):
        # torch writes checksums but does not read them.
        with zipfile.ZipFile(file) as archive:
            is_sound = archive.testzip() is None
        if is_sound:
            file.seek(0)
            return torch.load(file, map_location="cpu", weights_only=True)
    say(f"The checkpoint {path} is damaged, so training starts from the beginning.")
    return None
