"""Masks from a bundle, without torch."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from lesionseg.data.decode.images import read_photograph, resize
from lesionseg.data.decode.png import grey_png
from lesionseg.data.decode.rle import Mask
from lesionseg.inference import runtime
from lesionseg.inference.bundle import GRAPH, Bundle
from lesionseg.inference.postprocess import confidence, to_mask

# Written into each picture that we predict. True masks have the same names, and must be told apart.
MARK = b"Software\0lesionseg"


@dataclass(frozen=True)
class Prediction:
    mask: Mask = field(repr=False)  # at the size and orientation that a viewer shows
    confidence: float  # from 0 to 1. It ranks outlines, and is not a probability.
    review: bool  # whether a person should look at this outline
    picture: Image.Image = field(repr=False)  # the upright photograph, perhaps reduced

    @property
    def area(self) -> int:
        """In pixels."""
        return int(np.count_nonzero(self.mask))

    def png(self) -> bytes:
        """An 8-bit PNG of 0 and 255, as ISIC's masks are."""
        height, width = self.mask.shape
        rows = np.zeros((height, 1 + width), np.uint8)  # each starts with 0, for no filter
        np.multiply(self.mask.view(np.uint8), 255, out=rows[:, 1:])
        return grey_png(rows, level=1, text=MARK)


class Predictor:
    """Safe to share between threads. `many` favours images per second over one image's time."""

    def __init__(self, bundle: Bundle, *, many: bool = False) -> None:
        self._bundle = bundle
        allowed = [name for name, trial in bundle.manifest.precisions.items() if trial.used]
        self.runtime = runtime.fastest(bundle.file(GRAPH), bundle.size, allowed, many=many)

    def predict(self, content: bytes, name: str) -> Prediction:
        """The lesion in an encoded photograph. `name` is for messages."""
        size, manifest = self._bundle.size, self._bundle.manifest
        picture, full_size = read_photograph(content, name, size)
        logits = self.runtime(resize(picture, size))
        sureness = confidence(logits, manifest.threshold)
        return Prediction(
            to_mask(logits, full_size, manifest.threshold),
            sureness,
            sureness <= manifest.review.at_or_below,
            picture,
        )
