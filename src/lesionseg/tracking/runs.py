"""The MLflow run of a training, which can be rebuilt at any time from the training's record."""

import time
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run

from lesionseg.data.datasets import DATASETS
from lesionseg.records import Manifest, TrainingRecord
from lesionseg.system.files import hash_json
from lesionseg.system.terminal import say
from lesionseg.tracking.client import Connection
from lesionseg.tracking.names import flatten
from lesionseg.tracking.privacy import without_paths

_KEY_TAG = "lesionseg.run_key"
_BUNDLE_TAG = "lesionseg.bundle"  # whose scores the run shows
_FAMILY_TAG = "lesionseg.family"  # runs of one network and recipe on one dataset
_MOST_NAMED = 3  # settings in a run's name
_PATIENCE = 20  # failed reports take at most one part in this many of a training's time


def provenance_tags(record: TrainingRecord) -> dict[str, str]:
    tags = {
        "data": record.data.description,
        "data_hash": record.data.hash,
        "code_hash": record.code_hash,
        "git_commit": record.git_commit,
    }
    return {name: value for name, value in tags.items() if value}


def sync_run(
    connection: Connection,
    client: MlflowClient,
    record: TrainingRecord,
    bundle: Manifest | None = None,
) -> str:
    """Find or make the record's run, add the epochs that it lacks, and return its id.

    A run shows one bundle's scores. A training's first bundle takes its run, and each further one,
    with another threshold for example, gets a copy.
    """
    experiment, settings = connection.experiment_id(client), _settings(record, bundle)
    found = client.search_runs([experiment], f"tags.`{_KEY_TAG}` = '{record.key}'")
    free = [run for run in found if _BUNDLE_TAG not in run.data.tags]
    if bundle:
        own = [run for run in found if run.data.tags.get(_BUNDLE_TAG) == bundle.hash]
        free = own or [run for run in free if "val.jaccard" not in run.data.metrics]
    run = free[0] if free else _create_run(connection, client, experiment, record, settings)
    if bundle:
        client.set_tag(run.info.run_id, _BUNDLE_TAG, bundle.hash)

    params = [Param(key, value) for key, value in settings.items() if key not in run.data.params]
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


def _settings(record: TrainingRecord, bundle: Manifest | None) -> dict[str, str]:
    values = without_paths(record).model_dump(mode="json", include={"model", "train"})
    values["data"] = {"name": record.data.name, "folds": record.data.folds}
    if bundle:
        values["evaluate"] = {"threshold": bundle.threshold, "flips": bundle.flips}
    settings = {key: str(value) for key, value in flatten(values).items()}
    return settings | {
        key: "a path"
        for key, value in settings.items()
        if key.startswith("model.options.") and {"/", "\\"} & set(value)
    }


def _create_run(
    connection: Connection,
    client: MlflowClient,
    experiment: str,
    record: TrainingRecord,
    settings: Mapping[str, str],
) -> Run:
    base = f"{settings['model.name']} {record.train.recipe} on {record.data.name}"
    family = hash_json(base)[:16]
    relatives = client.search_runs(
        [experiment], f"tags.`{_FAMILY_TAG}` = '{family}'", order_by=["start_time ASC"]
    )
    tags = {_KEY_TAG: record.key, _FAMILY_TAG: family, "hardware": record.hardware}
    if record.git_commit:
        tags["mlflow.source.git.commit"] = record.git_commit
    name = connection.config.run_name or _distinct_name(base, settings, relatives)
    run = client.create_run(experiment, tags=tags | provenance_tags(record), run_name=name)
    dataset = Dataset(record.data.name, record.data.hash[:8], "code", '{"tags": {}}')
    client.log_inputs(run.info.run_id, [DatasetInput(dataset)])
    return run


def _distinct_name(base: str, settings: Mapping[str, str], relatives: Sequence[Run]) -> str:
    """What differs from the family's first run comes first, since MLflow cuts long names short."""
    first = relatives[0].data.params if relatives else settings
    changes = [
        f"{key.rpartition('.')[2]}={value}"
        for key, value in settings.items()
        # A user's network has only the options that were given. Other settings may just be newer.
        if first.get(key, None if key.startswith("model.") else value) != value
    ]
    name = f"{', '.join(changes[:_MOST_NAMED])}: {base}" if changes else base
    taken = {run.info.run_name for run in relatives}
    numbered = (name if number == 1 else f"#{number} {name}" for number in count(1))
    return next(candidate for candidate in numbered if candidate not in taken)


def log_scores(client: MlflowClient, run_id: str, scores: Mapping[str, Any]) -> None:
    """Named like `test.jaccard`, which keeps them apart from the curves."""
    logged = client.get_run(run_id).data.metrics
    now = int(1000 * time.time())
    client.log_batch(
        run_id,
        [
            Metric(name, value, now, 0)
            for name, value in flatten(scores).items()
            if isinstance(value, int | float) and logged.get(name) != value
        ],
    )


def log_pictures(
    connection: Connection, client: MlflowClient, run_id: str, pictures: Mapping[Path, str]
) -> None:
    """`pictures` gives the dataset that each shows. Even a study's own store may be served."""
    for path, dataset in pictures.items():
        if DATASETS[dataset].may_be_shared or connection.config.upload_photographs:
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
