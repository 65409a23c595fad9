"""The training step's output, as the later steps read it."""

from pathlib import Path

from lesionseg.errors import UserError
from lesionseg.inference.bundle import WEIGHTS
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.records import TrainingRecord
from lesionseg.system.files import hash_file


def read_training(folder: Path) -> TrainingRecord:
    """The record, once the weights beside it have proved to be its own."""
    record, weights = TrainingRecord.read(folder / "record.json", "train"), folder / WEIGHTS
    if not weights.is_file() or hash_file(weights) != record.weights_hash:
        raise UserError(f"{weights} is missing or damaged. Run `lesionseg train`.")
    return record


def load_trained(
    folder: Path, record: TrainingRecord, flips: bool, fold: int | None = None
) -> segmenter.Segmenter:
    return segmenter.load(
        ModelConfig.model_validate(record.model.model_dump()), folder / WEIGHTS, flips, fold
    )
