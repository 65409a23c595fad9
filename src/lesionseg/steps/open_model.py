"""Finding the bundle that a user names."""

from typing import TYPE_CHECKING

from lesionseg.inference.bundle import Bundle
from lesionseg.study import Study

if TYPE_CHECKING:
    from lesionseg.tracking.config import TrackingConfig


def is_registered(model: str) -> bool:
    return model.startswith("models:")


def open_model(model: str, study: Study, tracking: "TrackingConfig") -> Bundle:
    """The bundle in a folder, which may be relative to the study, or at a registry address."""
    if not is_registered(model):
        return Bundle.open(study.resolve(model))
    # MLflow takes a second to import.
    from lesionseg.tracking.client import Connection
    from lesionseg.tracking.registry import fetch_bundle

    return fetch_bundle(Connection(tracking, study), model)


def open_parent(model: str | None, study: Study, tracking: "TrackingConfig") -> Bundle | None:
    """What `train.start_from` names."""
    return open_model(model, study, tracking) if model else None
