"""Connecting to MLflow: a server if one is named, or else the study's own SQLite store."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from lesionseg.errors import UserError
from lesionseg.study import Study
from lesionseg.system.files import exclusive
from lesionseg.system.secrets import shown
from lesionseg.tracking.config import TrackingConfig

# MLflow's own patience with a server that is down runs to minutes for each call.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")

from mlflow import MlflowClient

from lesionseg.tracking import embedded
from lesionseg.tracking.embedded import SCHEME

logging.getLogger("mlflow").setLevel(logging.WARNING)
logging.getLogger("mlflow.store.db").setLevel(logging.CRITICAL)  # it logs what it then raises
# MLflow lets the errors of its stores through. By name, because most runs import few of them.
_LIBRARIES = ("mlflow", "sqlalchemy", "sqlite3", "alembic", "requests", "boto3", "botocore")
_KIND = {"mlflow.experimentKind": "custom_model_development"}  # runs, and not traces


class Connection:
    def __init__(self, config: TrackingConfig, study: Study) -> None:
        self.config, self.study = config, study
        uri = config.chosen_uri or f"{SCHEME}{study.state / 'mlflow.db'}"
        self.database = study.resolve(uri.removeprefix(SCHEME)) if uri.startswith(SCHEME) else None
        self.uri = f"{SCHEME}{self.database}" if self.database else uri

    @property
    def address(self) -> str:
        """The URI without any credentials, for messages and receipts."""
        return shown(self.uri)

    @property
    def portable_address(self) -> str:
        """The same without a local path, for files that go into git."""
        if self.database is None:
            return self.address
        if self.database.is_relative_to(self.study.root):
            return SCHEME + self.database.relative_to(self.study.root).as_posix()
        return "a database outside the study"

    def runs_page(self, experiment: str, server: str | None = None) -> str | None:
        """None for a database. Without this query, a new browser gets MLflow's pages on traces."""
        server = (server or self.address).rstrip("/")
        page = f"{server}/#/experiments/{experiment}/runs?workflowType=machine_learning"
        return page if server.startswith(("http://", "https://")) else None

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
                if self.database:
                    embedded.make_ready(self.database)
                yield MlflowClient(self.uri, self.uri)
            except Exception as error:
                library = type(error).__module__.partition(".")[0]
                if library not in _LIBRARIES and not isinstance(error, ModuleNotFoundError):
                    raise
                first_line = str(error).partition("\n")[0]
                cause = re.sub(r"\w+://\S+", lambda found: shown(found[0]), first_line)
                raise UserError(f"MLflow at {self.address}: {cause}") from None

    def experiment_id(self, client: MlflowClient) -> str:
        name = self.config.experiment
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            # MLflow would use ./mlruns, which DVC deletes with a queued experiment's checkout.
            artifacts = embedded.artifacts_of(self.database) if self.database else None
            return client.create_experiment(name, artifacts, _KIND)
        if experiment.lifecycle_stage != "active":
            raise UserError(
                f"The MLflow experiment '{name}' was deleted. Restore it, or change "
                "tracking.experiment."
            )
        return experiment.experiment_id
