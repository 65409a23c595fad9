"""What the stages hand to the tables: small records, with no weights and no pixels."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from lesionseg.evaluation.metrics import METRICS, Scores
from lesionseg.papers import paths
from lesionseg.records import Metrics, Record, TrainingRecord
from lesionseg.system.files import read_csv, read_json


class Splits(Record):
    """Of a prepared dataset. It is empty if the dataset is unavailable."""

    counts: dict[str, int] = {}
    description: str = ""


class Profile(Record):
    parameters: int
    macs: int
    size: tuple[int, int]
    latency: float
    fused_latency: float
    hardware: str


class Scored(Record):
    """Lies beside each seed's scores. There are no seeds if the dataset is unavailable."""

    seeds: int = 0
    trainings: list[TrainingRecord] = []
    run_ids: list[str] = []


@dataclass(frozen=True)
class Result:
    """An experiment's scores, averaged over its seeds."""

    folder: Path
    scored: Scored
    metrics: list[Metrics]  # each seed's
    images: dict[str, dict[str, Scores]]  # by split and id

    @property
    def data(self) -> str:
        return self.metrics[0]["test"]["data"]

    def jaccards(self) -> list[float]:
        return [scores["jaccard"] for _, scores in sorted(self.images["test"].items())]


def read_result(folder: Path) -> Result | None:
    """None if the dataset was unavailable."""
    scored = Scored.read(folder / paths.SCORED, "papers score")
    if not (seeds := [paths.seed(folder, number) for number in range(scored.seeds)]):
        return None
    images: dict[str, dict[str, Scores]] = {}
    for rows in zip(*(read_csv(seed / "per_image.csv") for seed in seeds), strict=True):
        means = {
            name: fmean(float(row[name]) for row in rows) for name in (*METRICS, "lesion_fraction")
        }
        images.setdefault(rows[0]["split"], {})[rows[0]["id"]] = means
    return Result(folder, scored, [read_json(seed / "metrics.json") for seed in seeds], images)
