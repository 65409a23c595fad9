"""Predicting from Python. `lesionseg predict` is a thin caller of this."""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from lesionseg.commands.predict import Batch, Options, predict
from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Prediction, Predictor
from lesionseg.predictions.inputs import read_image
from lesionseg.steps.open_model import STARTER, is_registered, open_model
from lesionseg.study import Study

__all__ = ["Batch", "Model", "Prediction", "UserError"]

PathLike = str | os.PathLike[str]


class Model:
    """A trained model. Threads may share one. A mistake in the input raises UserError."""

    def __init__(self, model: PathLike, *, params: PathLike | None = None) -> None:
        """`model` is `starter`, a bundle's folder, `models:/NAME@ALIAS` or `models:/NAME/VERSION`.

        The registry is that of `params`, or else of ./params.yaml or MLFLOW_TRACKING_URI.
        """
        model = os.fspath(model)
        if model == "starter":
            self.bundle = Bundle.open(STARTER)
            return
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

    @cached_property
    def _batch_predictor(self) -> Predictor:
        return Predictor(self.bundle, many=True)

    def predict(self, image: PathLike | bytes, *, margin: float = 0) -> Prediction:
        """The lesion in a photograph's file, or in that file's bytes.

        `margin` is in logits: above 0 draws wider than the model's threshold, and below 0 tighter.
        """
        if isinstance(image, bytes):
            return self._predictor.predict(image, "the image", margin)
        if not isinstance(image, str | os.PathLike):
            raise UserError(
                f"The image is of the type {type(image).__name__}. Give the path of its file, or "
                "that file's bytes, since its orientation and colours are read from there."
            )
        return self._predictor.predict(read_image(Path(image)), os.fspath(image), margin)

    def predict_files(
        self,
        inputs: PathLike | Iterable[PathLike],
        out: PathLike,
        *,
        margin: float = 0,
        overlays: bool = False,
        csv: bool = False,
        coco: bool = False,
        labelme: bool = False,
        mm_per_pixel: float | None = None,
    ) -> Batch:
        """Write a mask for each of these files, and for each photograph in these folders."""
        paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
        options = Options(margin, overlays, csv, coco, labelme, mm_per_pixel)
        return predict(self._batch_predictor, list(map(Path, paths)), Path(out), options)
