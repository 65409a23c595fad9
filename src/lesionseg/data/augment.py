"""Augmentation. Only this module knows albumentations, which is no longer maintained."""

import random
from collections.abc import Callable, Sequence

import albumentations as A
import cv2
import numpy as np
from numpy.typing import NDArray

from lesionseg.data import scenes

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


_PRESETS: dict[str, Callable[[], list[A.BasicTransform]]] = {
    "none": list,
    "paper": _paper,
    "msfa": _msfa,
    **dict.fromkeys(("strong", "clinics", "light-scenes", "scenes"), _strong),
}
# What follows those, in order, each with its probability.
_SCENES: dict[str, dict[scenes.Scene, float]] = {
    "clinics": {scenes.tint: 0.7, scenes.dark_rim: 0.2},
    # A short training has too few steps to learn from all of those below.
    "light-scenes": {
        scenes.bare_skin: 0.04,
        scenes.artefacts: 0.1,
        scenes.tint: 0.7,
        scenes.dark_rim: 0.2,
        scenes.other_frame: 0.05,
    },
    "scenes": {
        scenes.from_afar: 0.08,
        scenes.bare_skin: 0.06,
        scenes.artefacts: 0.25,
        scenes.handheld: 0.15,
        scenes.tint: 0.7,
        scenes.dark_rim: 0.2,
        scenes.other_frame: 0.12,
    },
}


class Augmenter:
    def __init__(self, preset: str) -> None:
        self._transform = A.Compose(_PRESETS[preset]())
        self._scenes = _SCENES.get(preset, {})

    def __call__(
        self, image: NDArray[np.uint8], mask: NDArray[np.uint8], seed: Sequence[int]
    ) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """The result depends on `seed` alone, whichever worker makes it and whenever."""
        generator = np.random.default_rng(seed)
        self._transform.set_random_state(generator, random.Random(int(generator.integers(2**63))))
        result = self._transform(image=image, mask=mask)
        image, mask = np.ascontiguousarray(result["image"]), np.ascontiguousarray(result["mask"])
        for scene, probability in self._scenes.items():
            if generator.random() < probability:
                image, mask = scene(image, mask, generator)
        return image, mask
