"""A bundle as an MLflow model: encoded photographs in, PNG masks out.

Whatever it needs of lesionseg must be imported while it loads: see loader.py.
"""

import base64
import binascii
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from lesionseg.data.decode.images import in_flight, measure
from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor
from lesionseg.tracking import limits

ADDRESS = "version.txt"  # beside the bundle's folder
OUTPUTS = {
    "mask": "binary",
    "area": "long",
    "confidence": "double",
    "review": "boolean",
    "version": "string",
}


class Model:
    def __init__(self, folder: Path) -> None:
        bundle, address = Bundle.open(folder), folder.with_name(ADDRESS)
        self._predictor = Predictor(bundle)
        self._version = address.read_text() if address.exists() else f"bundle {bundle.hash}"
        self._is_served = limits.is_starting_server()
        if self._is_served:
            limits.limit_next_server()

    def predict(
        self, model_input: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        try:
            files = {
                f"image {number}": _content(image, f"image {number}")
                for number, image in enumerate(model_input["image"], 1)
            }
            if self._is_served:
                _require_small(files)
            margin = (params or {}).get("margin", 0.0)
            rows = [self._row(content, name, margin) for name, content in files.items()]
        except UserError as error:  # MLflow's server answers this one with a 400 and its message
            raise MlflowException.invalid_parameter_value(str(error)) from None
        return pd.DataFrame(rows, model_input.index, list(OUTPUTS))

    def _row(self, content: bytes, name: str, margin: float) -> tuple[Any, ...]:
        with in_flight(content, name):
            found = self._predictor.predict(content, name, margin)
            return found.png(), found.area, found.confidence, found.review, self._version


def _content(image: object, name: str) -> bytes:
    if not isinstance(image, bytes | bytearray):
        raise UserError(f"{name}: not the bytes of a file. In JSON, use base64.")
    # MLflow decodes base64 in only some forms of request. No image file is valid base64.
    with suppress(binascii.Error):
        image = base64.b64decode(image, validate=True)
    return bytes(image)


def _require_small(files: dict[str, bytes]) -> None:
    pixels = sum(math.prod(measure(content, name)[0]) for name, content in files.items())
    if len(files) > limits.MAX_IMAGES or pixels > limits.MAX_REQUEST_PIXELS:
        raise UserError(
            f"This request has {len(files)} images and {pixels:,} pixels, and the limits are "
            f"{limits.MAX_IMAGES} and {limits.MAX_REQUEST_PIXELS:,}. Send less at a time."
        )
