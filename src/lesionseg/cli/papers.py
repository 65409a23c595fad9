"""`lesionseg papers`: the stages of pipelines/papers/dvc.yaml, run from the study's root."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from lesionseg.study import Study

if TYPE_CHECKING:
    from lesionseg.papers.plan import Plan
    from lesionseg.tracking.client import Connection

app = typer.Typer(
    name="papers",
    help="The stages behind `dvc repro pipelines/papers/dvc.yaml:report`.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
_PARAMS = Path("params.yaml")


def _plan() -> "Plan":
    from lesionseg.papers.plan import Plan

    return Plan()


def _connection() -> "Connection":
    from lesionseg.config import read_params
    from lesionseg.tracking.client import Connection

    return Connection(read_params(_PARAMS).tracking, Study.of(_PARAMS))


@app.command()
def fingerprint() -> None:
    """Check the settings, and note each stage's settings and code for DVC."""
    from lesionseg.papers.fingerprint import fingerprint

    fingerprint(_plan(), Study.of(_PARAMS))


@app.command()
def download(dataset: str) -> None:
    """Fetch and verify a dataset."""
    from lesionseg.papers.data import download

    download(_plan(), Study.of(_PARAMS), dataset)


@app.command()
def prepare(dataset: str) -> None:
    """Prepare a dataset at each input size in use."""
    from lesionseg.papers.data import prepare

    prepare(_plan(), Study.of(_PARAMS), dataset)


@app.command()
def train(dataset: str, experiment: str) -> None:
    """Train an experiment with each seed."""
    from lesionseg.papers.train import train

    plan = _plan()
    train(plan, plan.find(experiment, dataset), _connection())


@app.command()
def score(dataset: str, experiment: str) -> None:
    """Score an experiment's models."""
    from lesionseg.papers.paths import scores
    from lesionseg.papers.unavailable import mark_unavailable

    plan = _plan()
    chosen = plan.find(experiment, dataset)
    if plan.data(dataset) is None:
        mark_unavailable(scores(chosen))
        return
    from lesionseg.papers.score import score

    score(plan, chosen, _connection())


@app.command()
def threshold(dataset: str) -> None:
    """Score a plain intensity threshold."""
    from lesionseg.papers.score import score_threshold

    score_threshold(_plan(), dataset)


@app.command()
def profile(experiment: str) -> None:
    """Measure a network's size and latency."""
    from lesionseg.papers.profile import profile

    profile(_plan().find(experiment))


@app.command()
def table(name: str) -> None:
    """Write a table as Markdown, CSV and LaTeX."""
    from lesionseg.papers.tables import table

    table(_plan(), name)


@app.command()
def report() -> None:
    """Write the HTML report."""
    from lesionseg.papers.report import report

    report(_plan(), Study.of(_PARAMS))
