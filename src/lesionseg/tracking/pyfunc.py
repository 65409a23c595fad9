"""A bundle as an MLflow model: encoded photographs in, PNG masks out.

Whatever it needs of lesionseg must be imported while it loads: see loader.py.
"""

import base64
import binascii
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor


class Model:
    def __init__(self, folder: Path) -> None:
        self._predictor = Predictor(Bundle.open(folder))

    def predict(self, model_input: pd.DataFrame) -> pd.DataFrame:
        rows = [self._row(image, number) for number, image in enumerate(model_input["image"], 1)]
        return pd.DataFrame(rows, model_input.index, ["mask", "area", "confidence", "review"])

    def _row(self, image: object, number: int) -> tuple[Any, ...]:
        try:
            if not isinstance(image, bytes | bytearray):
                raise UserError(f"image {number}: not the bytes of a file. In JSON, use base64.")
            # MLflow decodes base64 in only some forms of request. No image file is valid base64.
            with suppress(binascii.Error):
                image = base64.b64decode(image, validate=True)
            found = self._predictor.predict(bytes(image), f"image {number}")
        except UserError as error:  # MLflow's server answers this one with a 400 and its message
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return found.png(), found.area, found.confidence, found.review
