"""The training step's output, as the later steps read it."""

from pathlib import Path
from typing import Any

from lesionseg.errors import UserError
from lesionseg.inference.bundle import WEIGHTS
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.system.files import hash_file, read_output


def read_training(folder: Path) -> dict[str, Any]:
    """The record, once the weights beside it have proved to be its own."""
    record, weights = read_output(folder / "record.json", "train"), folder / WEIGHTS
    if not weights.is_file() or hash_file(weights) != record.get("weights_hash"):
        raise UserError(f"{weights} is missing or damaged. Run `lesionseg train`.")
    return record


def load_trained(folder: Path, record: dict[str, Any], flips: bool) -> segmenter.Segmenter:
    return segmenter.load(ModelConfig.model_validate(record["model"]), folder / WEIGHTS, flips)
