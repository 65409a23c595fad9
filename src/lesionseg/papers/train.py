"""Training one experiment, once for each seed."""

from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.steps import pipeline
from lesionseg.system.files import staged_folder


def train(plan: Plan, folders: Folders, experiment: Experiment) -> None:
    prepared = folders.find(paths.prepared(experiment.trained_on, experiment.params.train.size))
    models = folders.out / paths.models(experiment)
    outs = {paths.seed(models, n): params for n, params in enumerate(plan.seeded(experiment))}
    for out, params in outs.items():
        pipeline.train(params, plan.study, prepared, out, reuse=True)
    for surplus in set(models.glob("seed-*")) - set(outs):
        with staged_folder(surplus):  # it removes our files, and only those
            pass
