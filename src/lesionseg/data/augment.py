"""Augmentation. Only this module knows albumentations, which is no longer maintained."""

import random
from collections.abc import Callable, Sequence

import albumentations as A
import cv2
import numpy as np
from numpy.typing import NDArray

cv2.setNumThreads(0)  # the images are small, and its threads would fight with torch's


def _paper() -> list[A.BasicTransform]:
    """Section 4.1 of Res-CDD-Net's paper."""
    return [
        A.HorizontalFlip(p=0.5),
        A.VerticalFlip(p=0.5),
        A.Rotate(limit=45, p=0.5),
        A.ColorJitter(brightness=0.2, contrast=0.2, saturation=0, hue=0.02, p=0.5),
    ]


def _msfa() -> list[A.BasicTransform]:
    """Section 4.1.2 of MSFA-Net's paper, which gives no amounts. Zooming in is its centre crop."""
    return [
        A.Affine(scale=(1, 1.2), keep_ratio=True, rotate=(-30, 30), p=0.5),
        A.ColorJitter(brightness=0.2, contrast=0.2, saturation=0.2, hue=0.02, p=0.5),
    ]


def _strong() -> list[A.BasicTransform]:
    """Adds changes of magnification and framing, in which dermoscopes differ most."""
    return [
        A.HorizontalFlip(p=0.5),
        A.VerticalFlip(p=0.5),
        A.Affine(
            scale=(0.7, 1.4),
            keep_ratio=True,
            balanced_scale=True,
            translate_percent=(-0.08, 0.08),
            rotate=(-90, 90),
            border_mode=cv2.BORDER_REPLICATE,
            p=0.7,
        ),
        A.ColorJitter(brightness=0.2, contrast=0.25, saturation=0.25, hue=0.03, p=0.7),
    ]


def _tint(image: NDArray[np.uint8], chance: np.random.Generator) -> NDArray[np.uint8]:
    """Another camera's white balance and gamma."""
    gamma, gains = np.exp(chance.uniform(-0.25, 0.25)), np.exp(chance.uniform(-0.15, 0.15, 3))
    table = 255 * np.linspace(0, 1, 256)[:, None, None] ** gamma * gains
    return np.asarray(cv2.LUT(image, table.clip(0, 255).astype(np.uint8)), np.uint8)


def _field_of_view(height: int, width: int, chance: np.random.Generator) -> NDArray[np.float32]:
    """The share of light that a dermoscope's round tube lets through to each pixel."""
    down, across = np.ogrid[:height, :width]
    radius = np.hypot(down - height / 2, across - width / 2) / (max(height, width) / 2)
    return ((chance.uniform(0.85, 1.2) - radius) / chance.uniform(0.02, 0.3)).clip(0, 1)


_PRESETS: dict[str, Callable[[], list[A.BasicTransform]]] = {
    "none": list,
    "paper": _paper,
    "msfa": _msfa,
    "strong": _strong,
    "clinics": _strong,  # and then another dermoscope's colours and dark rim
}


class Augmenter:
    def __init__(self, preset: str) -> None:
        self._transform = A.Compose(_PRESETS[preset]())
        self._changes_the_dermoscope = preset == "clinics"

    def __call__(
        self, image: NDArray[np.uint8], mask: NDArray[np.uint8], seed: Sequence[int]
    ) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """The result depends on `seed` alone, whichever worker makes it and whenever."""
        generator = np.random.default_rng(seed)
        self._transform.set_random_state(generator, random.Random(int(generator.integers(2**63))))
        result = self._transform(image=image, mask=mask)
        image, mask = np.ascontiguousarray(result["image"]), np.ascontiguousarray(result["mask"])
        if self._changes_the_dermoscope and generator.random() < 0.7:
            image = _tint(image, generator)
        if self._changes_the_dermoscope and generator.random() < 0.2:
            light = _field_of_view(image.shape[0], image.shape[1], generator)
            image, mask = (image * light[..., None]).astype(np.uint8), mask * (light > 0.15)
        return image, mask
