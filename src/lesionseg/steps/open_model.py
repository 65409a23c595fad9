"""Finding the bundle that a user names."""

from pathlib import Path
from typing import TYPE_CHECKING

from lesionseg.inference.bundle import Bundle
from lesionseg.study import Study

if TYPE_CHECKING:
    from lesionseg.tracking.config import TrackingConfig


STARTER = Path(__file__).parents[1] / "starter"


def is_registered(model: str) -> bool:
    return model.startswith("models:")


def open_model(model: str, study: Study, tracking: "TrackingConfig") -> Bundle:
    """`starter`, a folder that may be relative to the study, or an address in the registry."""
    if model == "starter":  # a folder of that name is ./starter
        return Bundle.open(STARTER)
    if not is_registered(model):
        return Bundle.open(study.resolve(model))
    # MLflow takes a second to import.
    from lesionseg.tracking.client import Connection
    from lesionseg.tracking.registry import fetch_bundle

    return fetch_bundle(Connection(tracking, study), model)


def open_parent(model: str | None, study: Study, tracking: "TrackingConfig") -> Bundle | None:
    """What `train.start_from` names."""
    return open_model(model, study, tracking) if model else None
