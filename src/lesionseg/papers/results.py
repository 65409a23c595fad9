"""An experiment's scores, read back and averaged over its seeds."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from lesionseg.evaluation.metrics import METRICS, Scores
from lesionseg.papers import paths
from lesionseg.papers.unavailable import is_unavailable
from lesionseg.system.files import read_csv, read_json, read_output


@dataclass(frozen=True)
class Result:
    folder: Path
    runs: list[dict[str, Any]]  # each seed's training record
    metrics: list[dict[str, Any]]  # each seed's metrics.json
    images: dict[str, dict[str, Scores]]  # by split and id

    @property
    def data(self) -> str:
        return self.metrics[0]["test"]["data"]

    def jaccards(self) -> list[float]:
        return [scores["jaccard"] for _, scores in sorted(self.images["test"].items())]


def read_result(folder: Path) -> Result | None:
    """None if the dataset was unavailable."""
    if is_unavailable(folder):
        return None
    runs = read_output(folder / "runs.json", "papers score")
    seeds = [paths.seed(folder, number) for number in range(max(1, len(runs)))]
    tables = [read_csv(seed / "per_image.csv") for seed in seeds]
    images: dict[str, dict[str, Scores]] = {}
    for rows in zip(*tables, strict=True):
        means = {
            name: fmean(float(row[name]) for row in rows) for name in (*METRICS, "lesion_fraction")
        }
        images.setdefault(rows[0]["split"], {})[rows[0]["id"]] = means
    return Result(folder, runs, [read_json(seed / "metrics.json") for seed in seeds], images)
