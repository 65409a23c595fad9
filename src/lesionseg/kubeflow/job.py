"""What a pod is told: text that holds all that decides its result, and so keys Kubeflow's cache."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lesionseg.data.config import DataConfig
from lesionseg.errors import UserError
from lesionseg.kubeflow.networks import unpacked
from lesionseg.records import Record
from lesionseg.study import Study
from lesionseg.system.code_hash import code_hash
from lesionseg.tracking.config import TrackingConfig


class Job(Record):
    """It travels as text, because Kubeflow turns the integers in a dict parameter into floats."""

    state: str
    networks: str = ""  # a study's own, packed
    roots: list[str]  # of the code that it runs
    code: str = ""

    def text(self) -> str:
        return self.replace(code=code_hash(*self.roots)).model_dump_json()

    @contextmanager
    def opened(self) -> Iterator[Study]:
        with open_study(self.state, self.networks) as study:
            if self.code != code_hash(*self.roots):
                raise UserError(
                    "This pod runs other code than the run's first step did, so the image's tag "
                    "has moved. Start the run again, best with a tag that names a commit."
                )
            yield study


@contextmanager
def open_study(state: str, networks: str = "") -> Iterator[Study]:
    if state.startswith("s3://"):
        with tempfile.TemporaryDirectory() as root, unpacked(networks):
            yield Study(Path(root).resolve(), state)
    elif Path(state).is_absolute() and Path(state).is_dir():
        with unpacked(networks):
            yield Study(Path(state).resolve())
    else:
        raise UserError(
            f"state: '{state}' is neither s3://BUCKET/PREFIX nor a folder on a mounted volume. "
            "Checkpoints, downloads and splits are kept there."
        )


def may_be_shown(config: DataConfig) -> bool:
    """Whether everyone who can open a run may see the datasets' photographs and their names."""
    return all(role.dataset.may_be_shared for role in config.roles)


def require_lasting_registry(tracking: TrackingConfig, study: Study) -> None:
    from lesionseg.tracking.client import Connection

    if study.prefix and Connection(tracking, study).database:
        raise UserError("mlflow_uri: name a server. A database in a pod is lost with the pod.")
