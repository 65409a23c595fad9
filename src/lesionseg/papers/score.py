"""Scoring one experiment's models, and the plain intensity threshold that they should beat."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from lesionseg.data.store import Store
from lesionseg.papers import paths
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.records import TrainingRecord
from lesionseg.steps.evaluate import evaluate, write_scores
from lesionseg.system.files import read_json, staged_folder, write_json
from lesionseg.tracking import runs
from lesionseg.tracking.client import Connection

_EXAMPLES = 6


def score(plan: Plan, experiment: Experiment, connection: Connection) -> None:
    out = paths.scores(experiment)
    prepared = paths.prepared(experiment.dataset, experiment.params.train.size)
    models = [paths.seed(paths.models(experiment), number) for number in range(plan.settings.seeds)]
    validation = paths.prepared(experiment.trained_on, experiment.params.train.size) / "val"
    config = experiment.params.evaluate
    with staged_folder(out, ["runs.json", *(model.name for model in models)]) as folder:
        records = []
        for model in models:
            evaluate(config, prepared, model, folder / model.name, _EXAMPLES, validation)
            record, metrics = (
                TrainingRecord.read(model / "record.json", "train"),
                read_json(folder / model.name / "metrics.json"),
            )
            with connection.client() as client:
                run_id = runs.sync_run(connection, client, record)
                runs.log_scores(
                    client,
                    run_id,
                    {"ph2": metrics["test"]} if experiment.dataset == "ph2" else metrics,
                )
                runs.finish(client, run_id)
            records.append(record.model_dump(mode="json") | {"run_id": run_id})
        write_json(folder / "runs.json", records)


def score_threshold(plan: Plan, dataset: str) -> None:
    prepared = paths.prepared(dataset, plan.sizes(dataset)[0])
    with staged_folder(paths.threshold_scores(dataset), ["runs.json", "seed-0"]) as folder:
        write_scores(_darker_than_otsu, 0.5, [], prepared, paths.seed(folder, 0), _EXAMPLES)
        write_json(folder / "runs.json", [])


def _darker_than_otsu(store: Store, positions: Sequence[int]) -> Iterator[NDArray[np.float32]]:
    for at in positions:
        grey = cv2.GaussianBlur(cv2.cvtColor(store.pixels(at), cv2.COLOR_RGB2GRAY), (5, 5), 0)
        level, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
        yield level + 0.5 - grey.astype(np.float32)
