"""A bundle as an MLflow model: encoded photographs in, PNG masks out."""

from pathlib import Path
from typing import Any

from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor, encode_png


class _Model:
    def __init__(self, bundle: Bundle) -> None:
        self._predictor = Predictor(bundle)

    def predict(self, model_input: Any) -> Any:
        masks = [
            encode_png(self._predictor.mask(image, f"image {number}"))
            for number, image in enumerate(model_input["image"], start=1)
        ]
        return model_input.assign(mask=masks)[["mask"]]


def _load_pyfunc(path: str) -> _Model:
    """MLflow calls this. Registered models name this module, so it cannot move."""
    return _Model(Bundle.open(Path(path)))
