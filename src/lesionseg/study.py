"""Where a study keeps what must outlive a stage's outputs."""

import os
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lesionseg.errors import UserError

if TYPE_CHECKING:
    from lesionseg.records import TrainingRecord
    from lesionseg.system.storage import Mirror


@dataclass(frozen=True)
class Study:
    root: Path
    prefix: str | None = None  # in S3, where the state is kept if `root` does not last
    dataset: str = ""  # the key of a table's dataset, which has a split file of its own

    @classmethod
    def of(cls, params: Path) -> "Study":
        """The study that a params.yaml belongs to.

        A queued experiment runs in a checkout that DVC then deletes. DVC_ROOT is the real one.
        """
        folder = params.absolute().parent.resolve()
        if "DVC_ROOT" in os.environ:
            real = Path(os.environ["DVC_ROOT"]).resolve()
            checkouts = real / ".dvc" / "tmp" / "exps"
            if folder.is_relative_to(checkouts):
                return cls(real)
        return cls(folder)

    @property
    def state(self) -> Path:
        return self.root / ".lesionseg"

    @cached_property
    def mirror(self) -> "Mirror":
        from lesionseg.system.storage import Mirror  # `--help` should not wait for it

        return Mirror(self.root, self.prefix)

    @property
    def unpacked(self) -> Path:
        return self.state / "unpacked"

    def checkpoints(self, training: "TrainingRecord") -> list[Path]:
        """One for each member and fold of the training that this record describes."""
        return [
            self.state / "checkpoints" / f"{training.key[:16]}-{member}.pt"
            for member in range(training.train.members * (training.data.folds + 1))
        ]

    def forget_checkpoints(self, training: "TrainingRecord") -> None:
        for checkpoint in self.checkpoints(training):
            self.mirror.forget(checkpoint)

    def splits_file(self, seed: int) -> Path:
        """Outside `state`, because it belongs in the study's git history."""
        return self.root / "splits" / f"seed-{seed}{self._suffix}"

    @property
    def names_file(self) -> Path:
        return self.state / f"names{self._suffix}"

    @property
    def _suffix(self) -> str:
        return f".{self.dataset}.json" if self.dataset else ".json"

    def resolve(self, path: str) -> Path:
        """A file named *.path stands for the path that it holds, which thus stays out of git."""
        place = self.root / os.path.expanduser(path)
        if place.suffix != ".path" or place.is_dir():
            return place
        text = place.read_text("utf-8-sig", "surrogateescape") if place.exists() else ""
        if not text.strip():
            raise UserError(
                f"{place} is missing or empty, and git does not carry it. Write in it the path "
                "of the data on this machine."
            )
        exact = self.root / text.strip("\r\n")
        return exact if exact.exists() else self.root / os.path.expanduser(text.strip().strip('"'))

    def commit(self) -> str | None:
        """The git commit that is checked out, or that this container was built from."""
        if baked := os.environ.get("LESIONSEG_COMMIT"):
            return baked
        try:
            command = ["git", "rev-parse", "--verify", "HEAD"]
            return subprocess.check_output(
                command, cwd=self.root, text=True, stderr=subprocess.DEVNULL
            ).strip()
        except (FileNotFoundError, subprocess.CalledProcessError):
            return None
