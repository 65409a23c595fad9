"""Where each stage writes, below a root such as the study's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lesionseg.papers.plan import Experiment

_DATA, _OUTPUTS = Path("data/papers"), Path("outputs/papers")
FINGERPRINTS, MODELS, SCORES, TABLES, REPORT = (
    _OUTPUTS / name for name in ("fingerprints", "models", "scores", "tables", "report.html")
)
SPLITS, SCORED = "splits.json", "scored.json"


@dataclass(frozen=True)
class Folders:
    """A stage writes below `out`. In a pod, the earlier stages' files lie below `inputs`."""

    out: Path
    inputs: Sequence[Path] = ()

    def find(self, path: Path) -> Path:
        return next((root for root in self.inputs if (root / path).exists()), self.out) / path


def note(*names: str) -> Path:
    """A stage's fingerprint."""
    return FINGERPRINTS / f"{'/'.join(names)}.json"


def raw(dataset: str) -> Path:
    return _DATA / "raw" / dataset


def prepared(dataset: str, size: tuple[int, int] | None = None) -> Path:
    return _DATA / "prepared" / dataset / (f"{size[0]}x{size[1]}" if size else "")


def models(experiment: Experiment) -> Path:
    return MODELS / experiment.training


def scores(experiment: Experiment) -> Path:
    return SCORES / experiment.dataset / experiment.group / experiment.key


def threshold_scores(dataset: str) -> Path:
    return SCORES / dataset / "threshold"


def profile(experiment: Experiment) -> Path:
    return _OUTPUTS / "profiles" / experiment.group / f"{experiment.key}.json"


def seed(folder: Path, number: int) -> Path:
    return folder / f"seed-{number}"
