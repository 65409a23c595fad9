"""`lesionseg papers`: the stages of pipelines/papers/dvc.yaml, run from the study's root."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from lesionseg.papers.paths import Folders
    from lesionseg.papers.plan import Plan

app = typer.Typer(
    name="papers",
    help="The stages behind `dvc repro pipelines/papers/dvc.yaml:report`.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
_PARAMS = Path("params.yaml")


def _here() -> tuple["Plan", "Folders"]:
    from lesionseg.config import read_params
    from lesionseg.papers.paths import Folders
    from lesionseg.papers.plan import FOLDER, Plan, read_files
    from lesionseg.study import Study

    plan = Plan(read_files(FOLDER), Study.of(_PARAMS), read_params(_PARAMS).tracking)
    return plan, Folders(Path())


@app.command()
def fingerprint() -> None:
    """Check the settings, and note each stage's settings and code for DVC."""
    from lesionseg.papers.fingerprint import fingerprint

    fingerprint(*_here())


@app.command()
def download(dataset: str) -> None:
    """Fetch and verify a dataset."""
    from lesionseg.papers.data import download

    download(*_here(), dataset)


@app.command()
def prepare(dataset: str) -> None:
    """Prepare a dataset at each input size in use."""
    from lesionseg.papers.data import prepare

    prepare(*_here(), dataset)


@app.command()
def train(dataset: str, experiment: str) -> None:
    """Train an experiment with each seed."""
    from lesionseg.papers.train import train

    plan, folders = _here()
    train(plan, folders, plan.find(experiment, dataset))


@app.command()
def score(dataset: str, experiment: str) -> None:
    """Score an experiment's models."""
    from lesionseg.papers.score import score

    plan, folders = _here()
    score(plan, folders, plan.find(experiment, dataset))


@app.command()
def threshold(dataset: str) -> None:
    """Score a plain intensity threshold."""
    from lesionseg.papers.score import score_threshold

    score_threshold(*_here(), dataset)


@app.command()
def profile(experiment: str) -> None:
    """Measure a network's size and latency."""
    from lesionseg.papers.profile import profile

    plan, folders = _here()
    profile(folders, plan.find(experiment))


@app.command()
def table(name: str) -> None:
    """Write a table as Markdown, CSV and LaTeX."""
    from lesionseg.papers.tables import table

    table(*_here(), name)


@app.command()
def report() -> None:
    """Write the HTML report."""
    from lesionseg.papers.report import report

    report(*_here())
