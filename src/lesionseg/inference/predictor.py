"""Masks from a bundle, without torch. Whatever runs a bundle does so through here."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING

from PIL import Image

from lesionseg.data.decode.images import Pixels, Size, read_photograph, resize
from lesionseg.data.decode.rle import RLE, Mask
from lesionseg.data.predicted.stamp import checksum, stamped_png
from lesionseg.errors import UserError
from lesionseg.inference import runtime
from lesionseg.inference.bundle import GRAPH, Bundle
from lesionseg.inference.postprocess import confidence, to_outline

if TYPE_CHECKING:
    from lesionseg.evaluation.measurements import Lesion


@dataclass(frozen=True)
class Prediction:
    outline: RLE = field(repr=False)  # at the size and orientation that a viewer shows
    confidence: float  # from 0 to 1. It ranks outlines, and is not a probability.
    review: bool  # whether a person should look at this outline
    picture: Image.Image = field(repr=False)  # the upright photograph, perhaps reduced
    logits: runtime.Logits = field(repr=False)  # at the network's size
    photograph: str = field(repr=False, default="")  # its file's checksum

    @cached_property
    def mask(self) -> Mask:
        return self.outline.mask()

    @property
    def area(self) -> int:
        """In pixels."""
        return self.outline.area

    def lesions(self, mm_per_pixel: float = 1) -> list["Lesion"]:
        """Each separate lesion's measurements, the largest first. In pixels without a scale."""
        from lesionseg.evaluation.measurements import measure

        check_scale(mm_per_pixel)
        return measure(self.outline, mm_per_pixel)

    def png(self) -> bytes:
        """An 8-bit PNG of 0 and 255, as ISIC's masks are."""
        return stamped_png(self.outline, "predicted", self.photograph)


def check_margin(margin: float) -> None:
    if not (isinstance(margin, Real) and math.isfinite(margin)):
        raise UserError(f"The margin is {margin!r}. Give a number: 1 draws wider, and -1 tighter.")


def check_scale(mm_per_pixel: float | None) -> None:
    if mm_per_pixel is not None and not 0 < mm_per_pixel <= 1:
        raise UserError(  # more than 1 is pixels per millimetre, or micrometres
            f"The scale is {mm_per_pixel:g} mm per pixel. Give a number above 0 and at most 1, "
            "such as 0.0125 where a millimetre spans 80 pixels."
        )


class Predictor:
    """Safe to share between threads.

    `many` favours images per second over one image's time. `precision` is "fp32" or "bf16" on
    the CPU. By default it is the fastest that this machine has and the bundle allows.
    """

    def __init__(self, bundle: Bundle, *, many: bool = False, precision: str | None = None) -> None:
        self.bundle, graph = bundle, bundle.file(GRAPH)
        allowed = [name for name, trial in bundle.manifest.precisions.items() if trial.used]
        self.runtime = (
            runtime.OpenVino(graph, bundle.size, precision, many=many)
            if precision
            else runtime.fastest(graph, bundle.size, allowed, many=many)
        )

    def predict(self, content: bytes, name: str, margin: float = 0) -> Prediction:
        """The lesion in an encoded photograph. `name` is for messages.

        `margin` is in logits: above 0 draws wider than the model's threshold, and below 0 tighter.
        """
        picture, size = read_photograph(content, name, self.bundle.size)
        return self.predict_picture(picture, size, margin, checksum(content))

    def predict_picture(
        self, picture: Image.Image, size: Size, margin: float = 0, photograph: str = ""
    ) -> Prediction:
        """The same for what `read_photograph` gave."""
        check_margin(margin)
        manifest = self.bundle.manifest
        logits = self.logits(resize(picture, self.bundle.size))
        outline = to_outline(logits, size, manifest.threshold, margin)
        sureness = confidence(logits, manifest.threshold)
        doubtful = sureness <= manifest.review.at_or_below
        return Prediction(outline, sureness, doubtful, picture, logits, photograph)

    def logits(self, pixels: Pixels) -> runtime.Logits:
        """For pixels that are already at the bundle's size, as a store's are."""
        return self.runtime(pixels)
