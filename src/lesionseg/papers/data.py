"""Downloading each dataset, and preparing it at every input size that an experiment uses."""

from lesionseg.papers import paths
from lesionseg.papers.plan import Plan
from lesionseg.papers.unavailable import mark_unavailable
from lesionseg.steps import download as download_step
from lesionseg.steps import prepare as prepare_step
from lesionseg.study import Study
from lesionseg.system.files import staged_folder


def download(plan: Plan, study: Study, dataset: str) -> None:
    if config := plan.data(dataset):
        download_step.download(config, study, paths.raw(dataset))
    else:
        mark_unavailable(paths.raw(dataset))


def prepare(plan: Plan, study: Study, dataset: str) -> None:
    config = plan.data(dataset)
    outs = {size: paths.prepared(dataset, size) for size in plan.sizes(dataset)}
    parent = next(iter(outs.values())).parent
    if config is None:
        mark_unavailable(parent)
        return
    with staged_folder(parent, [out.name for out in outs.values()]) as folder:
        for size, out in outs.items():
            prepare_step.prepare(config, size, study, paths.raw(dataset), folder / out.name)
