"""Connecting to MLflow: a server if one is named, or else the study's own SQLite store."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from lesionseg.errors import UserError
from lesionseg.files import exclusive
from lesionseg.study import Study
from lesionseg.tracking.config import TrackingConfig

# MLflow's own patience with a server that is down runs to minutes for each call.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

logging.getLogger("mlflow").setLevel(logging.WARNING)
_SQLITE = "sqlite:///"


class Connection:
    def __init__(self, config: TrackingConfig, study: Study) -> None:
        self.config, self.study = config, study
        uri = (
            config.uri
            or os.environ.get("MLFLOW_TRACKING_URI")
            or f"{_SQLITE}{study.state / 'mlflow.db'}"
        )
        self.database = (
            study.resolve(uri.removeprefix(_SQLITE)) if uri.startswith(_SQLITE) else None
        )
        self.uri = f"{_SQLITE}{self.database}" if self.database else uri

    @property
    def address(self) -> str:
        """The URI without any credentials, for messages and receipts."""
        parts = urlsplit(self.uri)
        return self.uri.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1)

    def require_registry(self) -> None:
        """For reading, which should not leave an empty database behind."""
        if self.database and not self.database.exists():
            raise UserError(
                f"There is no registry at {self.address}. Run this in a study that has registered "
                "a model, or set MLFLOW_TRACKING_URI."
            )

    @contextmanager
    def client(self) -> Iterator[MlflowClient]:
        """Runs of one study take turns, so that none repeats a table, a run or a version."""
        with exclusive(self.database or self.study.state / "mlflow", wait=True):
            try:
                yield MlflowClient(self.uri, self.uri)
            except MlflowException as error:
                cause = error.message.replace(self.uri, self.address).partition("\n")[0]
                raise UserError(f"MLflow at {self.address}: {cause}") from None

    def experiment_id(self, client: MlflowClient) -> str:
        name = self.config.experiment
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            # MLflow would use ./mlruns, which DVC deletes with a queued experiment's checkout.
            artifacts = (self.database.parent / "mlartifacts").as_uri() if self.database else None
            return client.create_experiment(name, artifacts)
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f"The MLflow experiment '{name}' was deleted. Restore it, or change "
                "tracking.experiment."
            )
        return experiment.experiment_id
