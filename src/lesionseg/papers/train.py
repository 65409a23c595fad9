"""Training one experiment, once for each seed."""

import shutil

from lesionseg.papers import paths
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.steps import train as train_step
from lesionseg.tracking.client import Connection
from lesionseg.tracking.runs import LiveRun


def train(plan: Plan, experiment: Experiment, connection: Connection) -> None:
    model, config = experiment.params.model, experiment.params.train
    prepared = paths.prepared(experiment.trained_on, config.size)
    outs = [paths.seed(paths.models(experiment), number) for number in range(plan.settings.seeds)]
    for number, out in enumerate(outs):
        seeded = experiment.seeded(number).train
        track = LiveRun(connection).update
        train_step.train(model, seeded, connection.study, prepared, out, track=track, reuse=True)
    for surplus in set(paths.models(experiment).glob("seed-*")) - set(outs):
        shutil.rmtree(surplus)
