"""The steps of the papers' pipeline.

The papers' stages work on a study's folders. So each pod lays out such a study, links the earlier
pods' files into it, runs the stages, and hands on the files that they added.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from lesionseg.commands.init import TEMPLATE
from lesionseg.config import read_yaml, validated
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
from lesionseg.papers.plan import FOLDER, Experiment, Plan
from lesionseg.papers.tables import LAYOUTS, layout_of, table
from lesionseg.papers.unavailable import mark_unavailable
from lesionseg.study import Study
from lesionseg.system.files import hash_json, write_json
from lesionseg.tracking.config import TrackingConfig

_LISTING = "files.json"


def plan(form: Values, overrides: str, tables: str, mlflow_uri: str, state: str) -> str:
    """The job, with the trainings that `tables` need. Overrides may also hold `experiments`."""
    changes = overridden(form, overrides)
    rows = changes.pop("experiments", {})
    files = {
        name: merged(read_yaml(TEMPLATE / f"papers-{name}.yaml"), change)
        for name, change in {"params": changes, "experiments": rows}.items()
    }
    names = tables.replace(",", " ").split() or list(LAYOUTS)
    tracking = validated(TrackingConfig, {"uri": mlflow_uri or None}, "mlflow_uri")
    with open_study(state) as study, _laid_out(files) as chosen:
        require_lasting_registry(tracking, study)
        notes = hash_json(fingerprints(chosen, study))
        trainings = dict.fromkeys(f"{e.trained_on}/{e.key}" for e in _needed(chosen, names))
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
    from lesionseg.kubeflow.data import download
    from lesionseg.papers import data

    with _stage(text, [], out) as (job, study, chosen):
        if any(dataset in layout_of(name).datasets(chosen) for name in job["tables"]):
            if config := chosen.data(dataset):
                download(config, study, paths.raw(dataset))
            data.prepare(chosen, study, dataset)


def train(text: str, training: str, gpus: int, prepared: Sequence[Path], out: Path) -> None:
    from lesionseg.kubeflow.training import train_once

    dataset, key = training.split("/")
    with _stage(text, prepared, out) as (job, study, chosen):
        experiment = chosen.find(key, dataset)
        tracking = TrackingConfig.model_validate(job["tracking"])
        images = paths.prepared(dataset, experiment.params.train.size).absolute()
        for number in range(chosen.settings.seeds):
            params = experiment.seeded(number).model_copy(update={"tracking": tracking})
            trained = train_once(params, study, images, gpus)
            shutil.copytree(trained, paths.seed(paths.models(experiment), number))


def score(text: str, training: str, gpus: int, inputs: Sequence[Path], out: Path) -> None:
    from lesionseg.papers.profile import profile
    from lesionseg.papers.score import score
    from lesionseg.system.devices import require_gpus
    from lesionseg.tracking.client import Connection

    require_gpus(gpus)
    with _stage(text, inputs, out) as (job, study, chosen):
        connection = Connection(TrackingConfig.model_validate(job["tracking"]), study)
        profiled = _needed(chosen, [name for name in job["tables"] if LAYOUTS[name].is_of_costs])
        for experiment in _needed(chosen, job["tables"]):
            if f"{experiment.trained_on}/{experiment.key}" != training:
                continue
            if chosen.data(experiment.dataset):
                score(chosen, experiment, connection)
            else:
                mark_unavailable(paths.scores(experiment))
            if experiment in profiled:
                profile(experiment)


def report(text: str, inputs: Sequence[Path], out: Path) -> tuple[str, str | None]:
    """The tables in Markdown and, if they are all there, the HTML report."""
    from lesionseg.papers.report import report
    from lesionseg.papers.score import score_threshold

    with _stage(text, inputs, out) as (job, study, chosen):
        names, page = job["tables"], None
        if "msfa-table-1" in names:
            score_threshold(chosen, "isic2018")
        for name in names:
            table(chosen, name)
        if set(names) == set(LAYOUTS):
            report(chosen, study)
            page = paths.REPORT.read_text(encoding="utf-8")
        tables = [(paths.TABLES / name / "table.md").read_text(encoding="utf-8") for name in names]
    return "\n".join(tables), page


def _needed(chosen: Plan, tables: Sequence[str]) -> list[Experiment]:
    needed = [e for name in tables for e in layout_of(name).experiments(chosen)]
    return [experiment for experiment in chosen.experiments if experiment in needed]


@contextmanager
def _laid_out(files: Values) -> Iterator[Plan]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, values in files.items():
            write_json(FOLDER / f"{name}.yaml", values)
        shutil.copyfile(TEMPLATE / "papers-published.yaml", FOLDER / "published.yaml")
        yield Plan()


@contextmanager
def _stage(text: str, inputs: Sequence[Path], out: Path) -> Iterator[tuple[Values, Study, Plan]]:
    inputs, out = [path.absolute() for path in inputs], out.absolute()
    with open_job(text) as (job, study), _laid_out(job["files"]) as chosen:
        for folder in inputs:
            shutil.copytree(
                folder,
                ".",
                ignore=shutil.ignore_patterns(_LISTING),
                copy_function=os.symlink,
                dirs_exist_ok=True,
            )
        yield job, study, chosen
        shutil.rmtree(paths.raw(""), ignore_errors=True)
        added = [
            path
            for top in ("data", "outputs")
            for path in Path(top).rglob("[!.]*")
            if path.is_file() and not path.is_symlink()
        ]
        # Without it the folder could be empty, and Kubeflow would drop it.
        write_json(out / _LISTING, sorted(map(str, added)))
        for path in added:
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, out / path)
