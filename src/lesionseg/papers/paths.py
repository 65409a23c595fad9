"""Where each stage writes. pipelines/papers/dvc.yaml names the same places."""

from pathlib import Path

from lesionseg.papers.plan import Experiment

_DATA, _OUTPUTS = Path("data/papers"), Path("outputs/papers")
FINGERPRINTS, TABLES, REPORT = (
    _OUTPUTS / name for name in ("fingerprints", "tables", "report.html")
)


def raw(dataset: str) -> Path:
    return _DATA / "raw" / dataset


def prepared(dataset: str, size: tuple[int, int]) -> Path:
    return _DATA / "prepared" / dataset / f"{size[0]}x{size[1]}"


def models(experiment: Experiment) -> Path:
    return _OUTPUTS / "models" / experiment.trained_on / experiment.key


def scores(experiment: Experiment) -> Path:
    return _OUTPUTS / "scores" / experiment.dataset / experiment.group / experiment.key


def threshold_scores(dataset: str) -> Path:
    return _OUTPUTS / "scores" / dataset / "threshold"


def profile(experiment: Experiment) -> Path:
    return _OUTPUTS / "profiles" / experiment.group / f"{experiment.key}.json"


def seed(folder: Path, number: int) -> Path:
    return folder / f"seed-{number}"
