"""The steps of the papers' pipeline. Each reads the earlier pods' folders, and fills its own."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lesionseg.config import validated
from lesionseg.errors import UserError
from lesionseg.kubeflow.job import (
    Values,
    merged,
    open_job,
    open_study,
    overridden,
    require_lasting_registry,
    write_job,
)
from lesionseg.papers import paths
from lesionseg.papers.fingerprint import fingerprints
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import TEMPLATE, Plan, read_files
from lesionseg.papers.results import Splits
from lesionseg.papers.tables import table
from lesionseg.system.files import hash_json
from lesionseg.tracking.config import TrackingConfig


def plan(form: Values, overrides: str, tables: str, mlflow_uri: str, state: str) -> str:
    """The job, with the trainings that `tables` need. Overrides may also hold `experiments`."""
    changes = overridden(form, overrides)
    rows = changes.pop("experiments", {})
    files = merged(read_files(TEMPLATE), {"params": changes, "experiments": rows})
    tracking = validated(TrackingConfig, {"uri": mlflow_uri or None}, "mlflow_uri")
    with open_study(state) as study:
        chosen = Plan(files, study, tracking)
        names = tables.replace(",", " ").split() or list(chosen.tables)
        require_lasting_registry(tracking, study)
        notes = hash_json(list(fingerprints(chosen, machine="").values()))
        trainings = dict.fromkeys(e.training for e in chosen.needed(names))
    if not trainings:  # Kubeflow cannot gather the results of an empty loop
        raise UserError(f"tables: nothing is trained for {tables}. Add another table, or use DVC.")
    return write_job(
        state,
        trainings=list(trainings),
        files=files,
        tables=names,
        tracking=tracking.model_dump(),
        fingerprint=notes,
    )


def prepare(text: str, dataset: str, out: Path) -> None:
    from lesionseg.kubeflow.data import download, prepare_here
    from lesionseg.papers import data

    with _opened(text) as (tables, chosen), tempfile.TemporaryDirectory() as raw:
        if dataset in chosen.datasets(tables):
            data.download(chosen, Folders(Path(raw)), dataset, download)
            data.prepare(chosen, Folders(out, [Path(raw)]), dataset, prepare_here)
        else:  # Kubeflow would drop an empty folder
            Splits().write(out / paths.SPLITS)


def train(text: str, training: str, gpus: int, prepared: Sequence[Path], out: Path) -> None:
    from lesionseg.kubeflow.training import train_once

    dataset, key = training.split("/")
    with _opened(text) as (_, chosen):
        experiment = chosen.find(key, dataset)
        images = Folders(out, prepared).find(paths.prepared(dataset, experiment.params.train.size))
        for number, params in enumerate(chosen.seeded(experiment)):
            trained = train_once(params, chosen.study, images, gpus)
            shutil.copytree(trained, paths.seed(out / paths.models(experiment), number))


def score(text: str, training: str, gpus: int, inputs: Sequence[Path], out: Path) -> None:
    from lesionseg.papers.profile import profile
    from lesionseg.papers.score import score
    from lesionseg.system.devices import require_gpus

    require_gpus(gpus)
    with _opened(text) as (tables, chosen):
        for experiment in (e for e in chosen.needed(tables) if e.training == training):
            score(chosen, Folders(out, inputs), experiment)
            if experiment in chosen.needed(tables, ["costs"]):
                profile(Folders(out), chosen.find(experiment.key))


def report(text: str, inputs: Sequence[Path], out: Path) -> tuple[str, str | None]:
    """The tables in Markdown and, if they are all there, the HTML report."""
    from lesionseg.papers.report import report
    from lesionseg.papers.score import score_threshold

    folders, page = Folders(out, inputs), None
    with _opened(text) as (names, chosen):
        for name in names:
            if (layout := chosen.table(name)).with_threshold:
                score_threshold(chosen, folders, layout.dataset)
            table(chosen, folders, name)
        if set(names) == set(chosen.tables):
            report(chosen, folders, public=not chosen.tracking.upload_photographs)
            page = (out / paths.REPORT).read_text(encoding="utf-8")
    tables = [
        (out / paths.TABLES / name / "table.md").read_text(encoding="utf-8") for name in names
    ]
    return "\n".join(tables), page


@contextmanager
def _opened(text: str) -> Iterator[tuple[list[str], Plan]]:
    with open_job(text) as (job, study):
        tracking = TrackingConfig.model_validate(job["tracking"])
        yield job["tables"], Plan(job["files"], study, tracking)
