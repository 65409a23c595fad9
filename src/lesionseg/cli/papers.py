"""`lesionseg papers`: the tables of the two papers, run from the study's root."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lesionseg.papers.paths import Folders
    from lesionseg.papers.plan import Plan

app = typer.Typer(
    name="papers",
    help="Make the tables of the two papers, or your own.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Tables = Annotated[
    list[str] | None, typer.Argument(help="Such as res-cdd-table-3. All of them, if none is named.")
]
Budget = Annotated[str | None, typer.Option(help="In place of the one in the settings.")]


def _here(budget: str | None = None) -> tuple["Plan", "Folders"]:
    from lesionseg.papers.paths import Folders
    from lesionseg.papers.plan import Plan

    return Plan.of_study(Path(), budget), Folders(Path())


def _stage(*command: str) -> None:
    from lesionseg.papers.stages import execute

    execute(*_here(), *command)


@app.command()
def init() -> None:
    """Add the papers' pipeline to this study, or renew it."""
    from lesionseg.papers.init import init

    init(Path())


@app.command()
def plan(
    tables: Tables = None,
    budget: Budget = None,
    measure: Annotated[bool, typer.Option(help="Time a few steps of each network.")] = True,
) -> None:
    """List what tables would train, and estimate the time."""
    from lesionseg.papers.estimate import estimate

    estimate(*_here(budget), tables or [], measure)


@app.command()
def run(
    tables: Tables = None,
    budget: Budget = None,
    jobs: Annotated[int, typer.Option(min=1, max=256, help="Experiments at a time.")] = 1,
    only: Annotated[list[str] | None, typer.Option(help="Run this row, and no others.")] = None,
    skip: Annotated[list[str] | None, typer.Option(help="Leave this row for later.")] = None,
    publish: Annotated[Path | None, typer.Option(help="Then write this Markdown page.")] = None,
) -> None:
    """Run all that tables need, without DVC."""
    from lesionseg.papers import publish as page
    from lesionseg.papers.run import run

    chosen, folders = _here(budget)
    if publish:
        page.read_page(chosen, publish)  # to refuse it before hours of training
    run(chosen, folders, tables or [], jobs, only or [], skip or [])
    if publish:
        page.publish(chosen, folders, publish, tables or [])


@app.command()
def publish(page: Path, tables: Tables = None, budget: Budget = None) -> None:
    """Write the tables and curves as a Markdown page. The page keeps its other tables."""
    from lesionseg.papers.publish import publish

    publish(*_here(budget), page, tables or [])


@app.command()
def fingerprint() -> None:
    """Stage: check the settings, and note them for DVC."""
    from lesionseg.papers.fingerprint import fingerprint
    from lesionseg.papers.init import require_current

    chosen, folders = _here()
    require_current(chosen, folders.out)
    fingerprint(chosen, folders, chosen.tables)


@app.command()
def download(dataset: str) -> None:
    """Stage: fetch and verify a dataset."""
    _stage("download", dataset)


@app.command()
def prepare(dataset: str) -> None:
    """Stage: prepare a dataset at each input size in use."""
    _stage("prepare", dataset)


@app.command()
def train(dataset: str, experiment: str) -> None:
    """Stage: train an experiment with each seed."""
    _stage("train", dataset, experiment)


@app.command()
def score(dataset: str, experiment: str) -> None:
    """Stage: score an experiment's models."""
    _stage("score", dataset, experiment)


@app.command()
def threshold(dataset: str) -> None:
    """Stage: score a plain intensity threshold."""
    _stage("threshold", dataset)


@app.command()
def profile(experiment: str) -> None:
    """Stage: measure a network's size and latency."""
    _stage("profile", experiment)


@app.command()
def table(name: str) -> None:
    """Stage: write a table as Markdown, CSV and LaTeX."""
    _stage("table", name)


@app.command()
def report() -> None:
    """Stage: write the HTML report."""
    _stage("report")
