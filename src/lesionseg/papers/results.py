"""What the stages hand to the tables: small records, with no weights and no pixels."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from lesionseg.evaluation.metrics import METRICS, Scores
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.records import Metrics, NetworkRecord, Record, TrainingRecord
from lesionseg.system.code_hash import code_hash
from lesionseg.system.files import read_csv, read_json


class Splits(Record):
    """Of a prepared dataset. It is empty if the dataset is unavailable."""

    name: str = ""  # which differs between generated and real images
    images: str = ""  # a hash of who is in which split
    counts: dict[str, int] = {}
    description: str = ""


class Profile(Record):
    model: NetworkRecord
    parameters: int
    macs: int
    size: tuple[int, int]
    latency: float
    fused_latency: float
    hardware: str


class Scored(Record):
    """Lies beside each seed's scores. There are no seeds if the dataset is unavailable."""

    seeds: int = 0
    images: list[str] = []  # as in Splits, of the data that it was trained and scored on
    settings: dict[str, Any] = {}
    trainings: list[TrainingRecord] = []
    run_ids: list[str] = []


@dataclass(frozen=True)
class Result:
    """An experiment's scores, averaged over its seeds."""

    folder: Path
    scored: Scored
    data: str  # what it was scored on, and trained on if that is another
    metrics: list[Metrics]  # each seed's
    images: dict[str, dict[str, Scores]]  # by split and id

    def jaccards(self) -> list[float]:
        return [scores["jaccard"] for _, scores in sorted(self.images["test"].items())]


def settings_of(row: Experiment) -> dict[str, Any]:
    model, train = row.params.model, row.params.train
    file = {"network": code_hash(model.name)} if model.is_file else {}
    return {"model": model.model_dump(mode="json"), **train.model_dump(mode="json"), **file}


# These give None for what is missing, and for what was made with other settings or data, because
# a caption describes the settings as they are now.


def read_splits(plan: Plan, folders: Folders, dataset: str) -> Splits | None:
    path, config = folders.find(paths.prepared(dataset) / paths.SPLITS), plan.data(dataset)
    splits = Splits.read(path, "papers prepare") if path.exists() else Splits()
    return splits if config and splits.name == config.name else None


def profile_of(folders: Folders, row: Experiment) -> Profile | None:
    path = folders.find(paths.profile(row))
    made = Profile.read(path, "papers profile") if path.exists() else None
    wanted = row.params.model.model_dump(), row.unreduced.train.size
    return made if made and (made.model.model_dump(), made.size) == wanted else None


def result_of(plan: Plan, folders: Folders, row: Experiment) -> Result | None:
    result = _read(plan, folders, paths.scores(row), row.trained_on, row.dataset)
    if result is None or result.scored.seeds != plan.settings.seeds:
        return None
    wanted, used = settings_of(row), result.scored.settings
    return result if all(wanted[key] == used[key] for key in wanted.keys() & used.keys()) else None


def threshold_result(plan: Plan, folders: Folders, dataset: str) -> Result | None:
    return _read(plan, folders, paths.threshold_scores(dataset), dataset)


def identities(plan: Plan, folders: Folders, *datasets: str) -> list[str]:
    return [(read_splits(plan, folders, name) or Splits()).images for name in datasets]


def _read(plan: Plan, folders: Folders, place: Path, *datasets: str) -> Result | None:
    folder = folders.find(place)
    path = folder / paths.SCORED
    scored = Scored.read(path, "papers score") if path.exists() else Scored()
    if not scored.seeds or scored.images != identities(plan, folders, *datasets):
        return None
    seeds = [paths.seed(folder, number) for number in range(scored.seeds)]
    images: dict[str, dict[str, Scores]] = {}
    for rows in zip(*(read_csv(seed / "per_image.csv") for seed in seeds), strict=True):
        means = {
            name: fmean(float(row[name]) for row in rows) for name in (*METRICS, "lesion_fraction")
        }
        images.setdefault(rows[0]["split"], {})[rows[0]["id"]] = means
    data = ", then tested on ".join(
        plan.described(name, (read_splits(plan, folders, name) or Splits()).description)
        for name in dict.fromkeys(datasets)
    )
    metrics = [read_json(seed / "metrics.json") for seed in seeds]
    return Result(folder, scored, data, metrics, images)
