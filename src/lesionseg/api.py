"""Predicting from Python. `lesionseg predict` is a thin caller of this."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from lesionseg.commands.predict import Batch, predict, read_image
from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Prediction, Predictor
from lesionseg.steps.open_model import is_registered, open_model
from lesionseg.study import Study

__all__ = ["Batch", "Model", "Prediction", "UserError"]

PathLike = str | os.PathLike[str]


class Model:
    """A trained model. Threads may share one. A mistake in the input raises UserError."""

    def __init__(self, model: PathLike, *, params: PathLike | None = None) -> None:
        """`model` is a bundle's folder, `models:/NAME@ALIAS` or `models:/NAME/VERSION`.

        The registry is that of `params`, or else of ./params.yaml or MLFLOW_TRACKING_URI.
        """
        model = os.fspath(model)
        if not is_registered(model):
            self.bundle = Bundle.open(Path(model).expanduser())
            return
        from lesionseg.config import read_yaml, validated
        from lesionseg.tracking.config import TrackingConfig

        file = Path(params or "params.yaml")
        # Only this section: the others may name files that predicting has no need of.
        values = read_yaml(file) if params or file.exists() else {}
        section = values.get("tracking") if isinstance(values, dict) else values
        tracking = validated(TrackingConfig, section or {}, f"{file}, under tracking")
        self.bundle = open_model(model, Study.of(file), tracking)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.bundle)

    def predict(self, image: PathLike | bytes) -> Prediction:
        """The lesion in a photograph's file, or in that file's bytes."""
        if isinstance(image, bytes):
            return self._predictor.predict(image, "the image")
        return self._predictor.predict(read_image(Path(image)), os.fspath(image))

    def predict_files(
        self,
        inputs: PathLike | Iterable[PathLike],
        out: PathLike,
        *,
        overlays: bool = False,
        csv: bool = False,
    ) -> Batch:
        """Write a mask for each of these files, and for each photograph in these folders."""
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        return predict(self.bundle, list(map(Path, paths)), Path(out), overlays, csv)
