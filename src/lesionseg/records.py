"""The typed records that pass between steps, and into a bundle.

A bundle keeps its records for good, so a new field needs a default that suits the old ones.
"""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from lesionseg.errors import UserError
from lesionseg.system.files import read_output, write_json

Epoch = dict[str, int | float]  # a row of history.csv
Metrics = dict[str, dict[str, Any]]  # metrics.json: a summary for each split


class Record(BaseModel):
    # Built on first use, because most commands read few kinds of record.
    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def read(cls, path: Path, step: str) -> Self:
        """`step` is the one that should have written it."""
        try:
            return cls.model_validate(read_output(path, step))
        except ValidationError:
            raise UserError(f"{path} is damaged or out of date. Run `lesionseg {step}`.") from None

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class NetworkRecord(Record):
    """The `model` section as it was. A network's file need no longer exist."""

    name: str
    options: dict[str, Any]


class RecipeRecord(Record):
    """The `train` section as it was, with whichever further keys that release had."""

    model_config = ConfigDict(extra="allow")

    recipe: str
    seed: int
    size: tuple[int, int]
    members: int
    epochs: int
    device: str


class TrainingData(Record):
    name: str
    description: str
    hash: str
    images: int | None = None  # for training and validation
    folds: int = 0  # with cross-validation, `val` scores are out-of-fold and cover all the images


class TrainingRecord(Record):
    """outputs/train/record.json."""

    model: NetworkRecord
    train: RecipeRecord
    data: TrainingData
    encoder_weights: str | None  # timm's name for them, or their file's checksum
    parent: str | None  # the hash of the bundle that was fine-tuned
    ancestors: list[TrainingData] = []  # the data of the parent, then of its parent, and so on
    code_hash: str
    key: str = ""  # a hash of the above, which is all that decides the result
    lesionseg: str = ""
    git_commit: str | None = None
    hardware: str = ""
    history: list[Epoch] = []
    best_epochs: list[int] = []
    seconds: float = 0
    weights_hash: str = ""
    inherited: int = 0  # how many rows at the start of seen.json come from the parent
    parent_jaccards: list[float] = []  # the parent's score on each validation image


class EvaluationRecord(Record):
    """outputs/evaluate/record.json."""

    training: str  # the training's key
    weights_hash: str
    threshold: float
    flips: bool
    datasets: dict[str, str]  # each split's dataset
    hashes: dict[str, str]  # each split's images
    table_hash: str  # of per_image.csv, which DVC does not restore with this record


class Preprocessing(Record):
    height: int
    width: int
    input: str
    normalisation_in_graph: dict[str, list[float]]


class ReviewRule(Record):
    """The confidence that marks an outline for review, and what it caught on validation."""

    at_or_below: float
    images: int
    marked: int
    failures: int
    failures_marked: int


class PrecisionTrial(Record):
    change: float  # in the validation Jaccard
    used: bool


class Verification(Record):
    images: int
    largest_difference: float  # between the logits of the graph and of the trained network


class Manifest(Record):
    """A bundle's bundle.json."""

    format_version: int = 1
    model: NetworkRecord
    preprocessing: Preprocessing
    threshold: float
    flips: bool
    review: ReviewRule
    precisions: dict[str, PrecisionTrial]
    metrics: Metrics
    verification: Verification | None = None
    training: TrainingRecord
    encoder_licence: str | None
    graph_reads_weights: bool = False  # whether model.onnx needs the weights' file beside it
    files: dict[str, str] = {}  # each file's SHA-256
    hash: str = ""  # of all the above
