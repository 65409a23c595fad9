"""Masks from a bundle, without torch."""

import io
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from lesionseg.data.images import Pixels, read_photograph, resize
from lesionseg.data.outline import Mask
from lesionseg.inference.bundle import GRAPH, Bundle
from lesionseg.inference.postprocess import to_mask
from lesionseg.parallel import core_count

onnxruntime.disable_telemetry_events()
_MARK = b"Software\0lesionseg"


class Predictor:
    """Safe to share between threads."""

    def __init__(self, bundle: Bundle) -> None:
        preprocessing = bundle.manifest["preprocessing"]
        self._size = (preprocessing["height"], preprocessing["width"])
        self._threshold = bundle.manifest["threshold"]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = core_count()
        # Idle threads that spin would take the cores from decoding and writing.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            bundle.file(GRAPH), options, providers=["CPUExecutionProvider"]
        )

    def logits(self, pixels: Pixels) -> NDArray[np.float32]:
        """N x H x W logits for N x H x W x 3 pixels at the network's size."""
        return self._session.run(None, {"pixels": pixels})[0]

    def mask(self, content: bytes, name: str) -> Mask:
        """The lesion in an encoded photograph, at the size that a viewer shows it."""
        picture, full_size = read_photograph(content, name, self._size)
        return to_mask(
            self.logits(resize(picture, self._size)[None])[0], full_size, self._threshold
        )


def encode_png(mask: Mask) -> bytes:
    """An 8-bit PNG of 0 and 255, as ISIC's masks are."""
    file = io.BytesIO()
    text = PngInfo()
    text.add(b"tEXt", _MARK)
    Image.fromarray(mask.view(np.uint8) * np.uint8(255)).save(
        file, "PNG", compress_level=1, pnginfo=text
    )
    return file.getvalue()


def is_prediction(path: Path) -> bool:
    """True masks have the same names as predicted ones, and must never be overwritten."""
    with path.open("rb") as file:
        return _MARK in file.read(128)
