"""What a pod is told: text that holds all that decides its result, and so keys Kubeflow's cache."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lesionseg.config import parse_yaml
from lesionseg.errors import UserError
from lesionseg.study import Study
from lesionseg.system.code_hash import package_hash
from lesionseg.tracking.config import TrackingConfig

Values = dict[str, Any]


def write_job(state: str, **values: object) -> str:
    """Text, because Kubeflow turns the integers within a dict parameter into floats."""
    return json.dumps({"state": state, "code": package_hash(), **values})


@contextmanager
def open_job(text: str) -> Iterator[tuple[Values, Study]]:
    job = json.loads(text)
    if job["code"] != package_hash():
        raise UserError(
            "This pod runs other code than the run's first step did, so the image's tag has "
            "moved. Start the run again, best with a tag that names a commit."
        )
    with open_study(job["state"]) as study:
        yield job, study


@contextmanager
def open_study(state: str) -> Iterator[Study]:
    if state.startswith("s3://"):
        with tempfile.TemporaryDirectory() as root:
            yield Study(Path(root).resolve(), state)
    elif Path(state).is_absolute() and Path(state).is_dir():
        yield Study(Path(state).resolve())
    else:
        raise UserError(
            f"state: '{state}' is neither s3://BUCKET/PREFIX nor a folder on a mounted volume. "
            "Checkpoints, downloads and splits are kept there."
        )


def require_lasting_registry(tracking: TrackingConfig, study: Study) -> None:
    from lesionseg.tracking.client import Connection

    if study.prefix and Connection(tracking, study).database:
        raise UserError("mlflow_uri: name a server. A database in a pod is lost with the pod.")


def overridden(values: Values, overrides: str) -> Values:
    """`overrides` is YAML, which may be one line, such as {train: {batch_size: 16}}."""
    changes = parse_yaml(overrides, where="overrides")
    if not isinstance(changes, dict):
        raise UserError(f"overrides: found '{overrides}'. Write it as {{train: {{epochs: 3}}}}.")
    return merged(values, changes)


def merged(values: Any, changes: Any) -> Any:
    if not (isinstance(values, dict) and isinstance(changes, dict)):
        return changes
    return values | {key: merged(values.get(key), change) for key, change in changes.items()}
