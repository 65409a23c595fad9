"""The MLflow run of a training, which can be rebuilt at any time from the training's record."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from lesionseg.records import TrainingRecord
from lesionseg.system.terminal import say
from lesionseg.tracking.client import Connection
from lesionseg.tracking.names import flatten

_KEY_TAG = "lesionseg.run_key"
_PATIENCE = 20  # failed reports take at most one part in this many of a training's time


def provenance_tags(record: TrainingRecord) -> dict[str, str]:
    tags = {
        _KEY_TAG: record.key,
        "data": record.data.description,
        "data_hash": record.data.hash,
        "code_hash": record.code_hash,
        "git_commit": record.git_commit,
        "hardware": record.hardware,
    }
    return {name: value for name, value in tags.items() if value}


def sync_run(connection: Connection, client: MlflowClient, record: TrainingRecord) -> str:
    """Find or make the record's run, add the epochs that it lacks, and return its id."""
    experiment = connection.experiment_id(client)
    found = client.search_runs([experiment], f"tags.`{_KEY_TAG}` = '{record.key}'", max_results=1)
    if found:
        run = found[0]
    else:
        name = f"{record.model.name} {record.train.recipe} on {record.data.description}"
        tags = provenance_tags(record)
        if record.git_commit:
            tags["mlflow.source.git.commit"] = record.git_commit
        run = client.create_run(experiment, tags=tags, run_name=name)

    settings = flatten(record.model_dump(mode="json", include={"model", "train"}))
    settings["data.name"] = record.data.name
    params = [
        Param(key, str(value)) for key, value in settings.items() if key not in run.data.params
    ]
    logged = {(m.step, m.value) for m in client.get_metric_history(run.info.run_id, "train_loss")}
    now = int(1000 * time.time())
    metrics = [
        Metric(name, value, now, int(row["epoch"]))
        for row in record.history
        if (row["epoch"], row["train_loss"]) not in logged
        for name, value in row.items()
        if name != "epoch"
    ]
    client.log_batch(run.info.run_id, metrics, params)
    return run.info.run_id


def log_scores(client: MlflowClient, run_id: str, scores: Mapping[str, Any]) -> None:
    """Named like `test.jaccard`, which keeps them apart from the curves."""
    logged = client.get_run(run_id).data.metrics
    numbers = {name: value for name, value in flatten(scores).items() if not isinstance(value, str)}
    now = int(1000 * time.time())
    client.log_batch(
        run_id,
        [
            Metric(name, value, now, 0)
            for name, value in numbers.items()
            if logged.get(name) != value
        ],
    )


def log_pictures(
    connection: Connection, client: MlflowClient, run_id: str, pictures: Mapping[Path, str]
) -> None:
    """`pictures` gives the dataset that each shows. A lab's own stay on this machine by default."""
    for path, dataset in pictures.items():
        if dataset != "custom" or connection.database or connection.config.upload_photographs:
            client.log_artifact(run_id, str(path), "overlays")


def finish(client: MlflowClient, run_id: str) -> None:
    client.set_terminated(run_id, end_time=client.get_run(run_id).info.end_time)


class LiveRun:
    """Reports a training as it goes. MLflow's failures never stop the training."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._failing = False
        self._next_try = 0.0

    def update(
        self, record: TrainingRecord, status: str = "RUNNING", overlays: Path | None = None
    ) -> None:
        started = time.monotonic()
        if status == "RUNNING" and started < self._next_try:
            return
        try:
            with self._connection.client() as client:
                run_id = sync_run(self._connection, client, record)
                if overlays:
                    log_pictures(self._connection, client, run_id, {overlays: record.data.name})
                if status == "RUNNING":
                    client.update_run(run_id, status)
                else:
                    client.set_terminated(run_id, status)
            self._failing = False
        except Exception as error:
            if not self._failing:
                say(f"{error}\nTraining goes on, and `lesionseg register` will complete the run.")
            self._failing = True
            # A server that hangs would otherwise hold up every epoch for minutes.
            self._next_try = started + _PATIENCE * (time.monotonic() - started)
