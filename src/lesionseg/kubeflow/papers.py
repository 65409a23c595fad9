"""The steps of the papers' pipeline. Each reads the earlier pods' folders, and fills its own."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lesionseg.config import validated
from lesionseg.errors import UserError, unknown
from lesionseg.kubeflow.job import Job, open_study, require_lasting_registry
from lesionseg.kubeflow.values import Values, merged, overridden
from lesionseg.papers import paths
from lesionseg.papers.checks import check_own_networks
from lesionseg.papers.fingerprint import fingerprints
from lesionseg.papers.layouts import LAYOUTS
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import DATASETS, TEMPLATE, Plan, read_files
from lesionseg.papers.results import Splits
from lesionseg.papers.tables import table
from lesionseg.system.files import hash_json
from lesionseg.tracking.config import TrackingConfig


class TablesJob(Job):
    files: Values  # as Plan takes them
    tracking: TrackingConfig
    tables: list[str]
    trainings: list[str]
    fingerprint: str


def plan(
    form: Values,
    overrides: str,
    tables: str,
    mlflow_uri: str,
    state: str,
    settings: str = "",
    networks: str = "",
) -> str:
    """The job, with the trainings that `tables` need. Overrides may also hold `experiments`."""
    changes = overridden(form, overrides)
    rows = changes.pop("experiments", {})
    files = read_files(TEMPLATE) | overridden({}, settings, "settings")
    files = merged(files, {"params": changes, "experiments": rows})
    tracking = validated(TrackingConfig, {"uri": mlflow_uri or None}, "mlflow_uri")
    with open_study(state, networks) as study:
        chosen = Plan(files, study, tracking)
        names = tables.replace(",", " ").split() or list(chosen.tables)
        if absent := [name for name in names if name not in {*chosen.tables, *LAYOUTS}]:
            raise UserError(
                f"tables: {unknown('table', absent[0], chosen.tables)} A table on other data than "
                "the papers' stays in its study, where `lesionseg papers run` makes it."
            )
        trainings = list(dict.fromkeys(row.training for row in chosen.needed(names)))
        if not trainings:  # Kubeflow cannot gather the results of an empty loop
            raise UserError(
                f"tables: nothing is trained for {tables}. Add another table, or use DVC."
            )
        if others := sorted(set(chosen.datasets(names)) - set(DATASETS)):
            raise UserError(
                f"tables: this pipeline prepares only {', '.join(DATASETS)}. Make the table on "
                f"{others[0]} with `lesionseg papers run`."
            )
        require_lasting_registry(tracking, study)
        check_own_networks(chosen)
        return TablesJob(
            state=state,
            networks=networks,
            roots=[__name__, *sorted({e.params.model.network.module for e in chosen.experiments})],
            files=files,
            tracking=tracking,
            tables=names,
            trainings=trainings,
            fingerprint=hash_json(list(fingerprints(chosen, names, machine="").values())),
        ).text()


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
    job = TablesJob.model_validate_json(text)
    with job.opened() as study:
        yield job.tables, Plan(job.files, study, job.tracking)
