"""Scoring one experiment's models, and the plain intensity threshold that they should beat."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from lesionseg.data.store import Store
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import Scored
from lesionseg.records import TrainingRecord
from lesionseg.steps.evaluate import evaluate, write_scores
from lesionseg.system.files import read_json, staged_folder
from lesionseg.tracking import runs
from lesionseg.tracking.client import Connection

_EXAMPLES = 6


def score(plan: Plan, folders: Folders, experiment: Experiment) -> None:
    params, connection = experiment.params, Connection(plan.tracking, plan.study)
    seeds = range(plan.settings.seeds if plan.data(experiment.dataset) else 0)
    models = [paths.seed(folders.find(paths.models(experiment)), number) for number in seeds]
    prepared, trained_on = (
        folders.find(paths.prepared(dataset, params.train.size))
        for dataset in (experiment.dataset, experiment.trained_on)
    )
    out = folders.out / paths.scores(experiment)
    with staged_folder(out, [paths.SCORED, *(model.name for model in models)]) as folder:
        trainings, run_ids = [], []
        for model in models:
            evaluate(
                params.evaluate, prepared, model, folder / model.name, _EXAMPLES, trained_on / "val"
            )
            trainings.append(TrainingRecord.read(model / "record.json", "papers train"))
            metrics = read_json(folder / model.name / "metrics.json")
            if prepared != trained_on:
                metrics = {experiment.dataset: metrics["test"]}
            with connection.client() as client:
                run_ids.append(runs.sync_run(connection, client, trainings[-1]))
                runs.log_scores(client, run_ids[-1], metrics)
                runs.finish(client, run_ids[-1])
        Scored(seeds=len(seeds), trainings=trainings, run_ids=run_ids).write(folder / paths.SCORED)


def score_threshold(plan: Plan, folders: Folders, dataset: str) -> None:
    prepared = folders.find(paths.prepared(dataset, plan.sizes(dataset)[0]))
    out = folders.out / paths.threshold_scores(dataset)
    with staged_folder(out, [paths.SCORED, "seed-0"]) as folder:
        write_scores(_darker_than_otsu, 0.5, [], prepared, paths.seed(folder, 0), _EXAMPLES)
        Scored(seeds=1).write(folder / paths.SCORED)


def _darker_than_otsu(store: Store, positions: Sequence[int]) -> Iterator[NDArray[np.float32]]:
    for at in positions:
        grey = cv2.GaussianBlur(cv2.cvtColor(store.pixels(at), cv2.COLOR_RGB2GRAY), (5, 5), 0)
        level, _ = cv2.threshold(grey, 0, 255, cv2.THRESH_OTSU)
        yield level + 0.5 - grey.astype(np.float32)
