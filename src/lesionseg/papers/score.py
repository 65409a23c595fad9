"""Scoring one experiment's models, and the plain intensity threshold that they should beat."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec

import cv2
import numpy as np
from numpy.typing import NDArray

from lesionseg.data.store import Store
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import Scored, identities, settings_of
from lesionseg.records import Metrics, TrainingRecord
from lesionseg.steps.evaluate import evaluate, write_scores
from lesionseg.study import Study
from lesionseg.system.files import read_json, staged_folder
from lesionseg.tracking.config import TrackingConfig

_EXAMPLES = 6


def score(plan: Plan, folders: Folders, experiment: Experiment) -> None:
    datasets = experiment.trained_on, experiment.dataset
    size, models = experiment.params.train.size, folders.find(paths.models(experiment))
    trained_on, prepared = (folders.find(paths.prepared(name, size)) for name in datasets)
    seeds = plan.seeded(experiment) if plan.data(experiment.dataset) else []
    trainings, run_ids = [], []
    with staged_folder(folders.out / paths.scores(experiment)) as folder:
        for number, params in enumerate(seeds):
            model, out = paths.seed(models, number), paths.seed(folder, number)
            evaluate(params.evaluate, prepared, model, out, _EXAMPLES, trained_on / "val")
            trainings.append(TrainingRecord.read(model / "record.json", "papers train"))
            metrics = read_json(out / "metrics.json")
            if prepared != trained_on:
                metrics = {experiment.dataset: metrics["test"]}
            if find_spec("mlflow"):
                run_ids.append(_log(params.tracking, plan.study, trainings[-1], metrics))
        Scored(
            seeds=len(seeds),
            images=identities(plan, folders, *datasets),
            settings=settings_of(experiment),
            trainings=trainings,
            run_ids=run_ids,
        ).write(folder / paths.SCORED)


def _log(tracking: TrackingConfig, study: Study, record: TrainingRecord, metrics: Metrics) -> str:
    from lesionseg.tracking import runs
    from lesionseg.tracking.client import Connection

    connection = Connection(tracking, study)
    with connection.client() as client:
        run_id = runs.sync_run(connection, client, record)
        runs.log_scores(client, run_id, metrics)
        runs.finish(client, run_id)
    return run_id


def score_threshold(plan: Plan, folders: Folders, dataset: str) -> None:
    prepared = folders.find(paths.prepared(dataset, plan.sizes(dataset)[0]))
    with staged_folder(folders.out / paths.threshold_scores(dataset)) as folder:
        write_scores(_darker_than_otsu, 0.5, [], prepared, paths.seed(folder, 0), _EXAMPLES)
        Scored(seeds=1, images=identities(plan, folders, dataset)).write(folder / paths.SCORED)


def _darker_than_otsu(store: Store, positions: Sequence[int]) -> Iterator[NDArray[np.float32]]:
    for at in positions:
        grey = cv2.GaussianBlur(cv2.cvtColor(store.pixels(at), cv2.COLOR_RGB2GRAY), (5, 5), 0)
        level, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
        yield level + 0.5 - grey.astype(np.float32)
