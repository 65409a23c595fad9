"""What each stage reads and writes. dvc.yaml and `lesionseg papers run` both follow this."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from lesionseg.papers import paths
from lesionseg.papers.paths import Folders, note
from lesionseg.papers.plan import Experiment, Plan


@dataclass(frozen=True)
class Stage:
    command: tuple[str, ...]  # what follows `lesionseg papers`
    deps: tuple[Path, ...]
    out: Path

    @property
    def name(self) -> str:
        return "-".join(self.command)


def download(dataset: str) -> Stage:
    return Stage(("download", dataset), (note("download", dataset),), paths.raw(dataset))


def prepare(dataset: str) -> Stage:
    deps = note("prepare", dataset), paths.raw(dataset)
    return Stage(("prepare", dataset), deps, paths.prepared(dataset))


def train(row: Experiment) -> Stage:
    deps = note("train", row.training), paths.prepared(row.trained_on)
    return Stage(("train", row.trained_on, row.key), deps, paths.models(row))


def score(row: Experiment) -> Stage:
    # A threshold is chosen on the validation images of the data that was trained on.
    data = dict.fromkeys(map(paths.prepared, (row.trained_on, row.dataset)))
    deps = note("score", row.training), paths.models(row), *data
    return Stage(("score", row.dataset, row.key), deps, paths.scores(row))


def threshold(dataset: str) -> Stage:
    deps = note("threshold"), paths.prepared(dataset)
    return Stage(("threshold", dataset), deps, paths.threshold_scores(dataset))


def profile(row: Experiment) -> Stage:
    return Stage(("profile", row.key), (note("profile", row.key),), paths.profile(row))


def table(plan: Plan, name: str) -> Stage:
    layout, rows = plan.table(name), plan.needed([name])
    results = [paths.scores(row) for row in rows]
    results += [paths.profile(plan.find(row.key)) for row in plan.needed([name], ["costs"])]
    if layout.groups:  # on whole groups, so that a new row needs no new dvc.yaml
        results = sorted({path.parent for path in results})
    if layout.with_threshold:
        results.append(paths.threshold_scores(layout.dataset))
    if layout.kind == "splits":
        results += map(paths.prepared, plan.datasets([name]))
    return Stage(("table", name), (note("tables"), *results), paths.TABLES / name)


def report() -> Stage:
    return Stage(("report",), (note("report"), paths.SCORES, paths.TABLES), paths.REPORT)


def for_scores(plan: Plan, tables: Collection[str], keys: Collection[str]) -> list[Stage]:
    """From the downloads to the scores, each stage after those that it reads from.

    Only the rows with these `keys` are run.
    """
    layouts = map(plan.table, tables)
    stages = [
        *(step(dataset) for dataset in plan.datasets(tables) for step in (download, prepare)),
        *(step(row) for row in plan.needed(tables) if row.key in keys for step in (train, score)),
        *(threshold(layout.dataset) for layout in layouts if layout.with_threshold),
    ]
    return list(dict.fromkeys(stages))


def for_costs(plan: Plan, tables: Collection[str], keys: Collection[str]) -> list[Stage]:
    timed = dict.fromkeys(row.key for row in plan.needed(tables, ["costs"]))
    return [profile(plan.find(key)) for key in timed if key in keys]


def execute(plan: Plan, folders: Folders, *command: str) -> None:
    """Each stage imports only what it needs."""
    match command:
        case ("download" | "prepare" as step, dataset):
            from lesionseg.papers import data

            (data.download if step == "download" else data.prepare)(plan, folders, dataset)
        case ("train", dataset, key):
            from lesionseg.papers.train import train

            train(plan, folders, plan.find(key, dataset))
        case ("score", dataset, key):
            from lesionseg.papers.score import score

            score(plan, folders, plan.find(key, dataset))
        case ("threshold", dataset):
            from lesionseg.papers.score import score_threshold

            score_threshold(plan, folders, dataset)
        case ("profile", key):
            from lesionseg.papers.profile import profile

            profile(folders, plan.find(key))
        case ("table", name):
            from lesionseg.papers.tables import table

            table(plan, folders, name)
        case _:
            from lesionseg.papers.report import report

            report(plan, folders)
