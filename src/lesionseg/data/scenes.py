"""Augmentations for what ISIC's training images seldom show, and other clinics' often do.

Each takes an image, its mask and a random generator, and returns a new image and mask.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Pair = tuple[Pixels, Pixels]
Scene = Callable[[Pixels, Pixels, Generator], Pair]

_SMALLEST_PATCH = 20  # pixels a side


def _skin(image: Pixels, mask: Pixels, chance: Generator) -> Pixels | None:
    """A whole frame of this image's skin, mirrored out from the largest clear patch found."""
    height, width = mask.shape
    sums = cv2.integral(cv2.dilate(mask, np.ones((13, 13), np.uint8)))
    top, bottom = np.sort(chance.integers(0, height + 1, (2, 200)), axis=0)
    left, right = np.sort(chance.integers(0, width + 1, (2, 200)), axis=0)
    covered = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    sides = np.minimum(bottom - top, right - left) * (covered == 0)
    at = sides.argmax()
    if sides[at] < _SMALLEST_PATCH:
        return None
    patch = image[top[at] : bottom[at], left[at] : right[at]]
    # From its own scale up to filling the frame, so that neither blur nor mirroring gives it away.
    zoom = (max(height, width) / sides[at]) ** (chance.random() ** 2 - 0.1)
    centre = patch.shape[1] / 2, patch.shape[0] / 2
    angle = float(chance.choice([0, chance.uniform(0, 360)]))
    turn = cv2.getRotationMatrix2D(centre, angle, zoom)
    turn[:, 2] += width / 2 - centre[0], height / 2 - centre[1]
    return np.asarray(cv2.warpAffine(patch, turn, (width, height), borderMode=cv2.BORDER_REFLECT))


def _blend(below: Pixels, above: NDArray[Any], share: NDArray[Any]) -> Pixels:
    return np.asarray(cv2.blendLinear(above, below, share, 1 - share))


def bare_skin(image: Pixels, mask: Pixels, chance: Generator) -> Pair:
    """Every ISIC image has a lesion, so a network that sees no other always finds one."""
    skin = _skin(image, mask, chance)
    return (image, mask) if skin is None else (skin, np.zeros_like(mask))


def from_afar(image: Pixels, mask: Pixels, chance: Generator) -> Pair:
    """The lesion small and off centre, on its own skin."""
    skin = _skin(image, mask, chance)
    if skin is None or not mask.any():
        return image, mask
    frame, scale = np.array(mask.shape[::-1]), chance.uniform(0.3, 0.8)
    size = (frame * scale).astype(int)
    left, top = chance.integers(0, frame - size + 1)
    place = slice(top, top + size[1]), slice(left, left + size[0])
    small = cv2.resize(image, tuple(size), interpolation=cv2.INTER_AREA)
    lesion = cv2.resize(mask * np.uint8(255), tuple(size)) > 127
    around = cv2.dilate(lesion.astype(np.float32), np.ones((15, 15), np.uint8))
    around[:3] = around[-3:] = around[:, :3] = around[:, -3:] = 0
    share = np.maximum(cv2.blur(around, (7, 7)), lesion)
    skin[place], mask = _blend(skin[place], small, share), np.zeros_like(mask)
    mask[place] = lesion
    return skin, mask


def other_frame(image: Pixels, mask: Pixels, chance: Generator) -> Pair:
    """A tall or wide photograph, perhaps with bars, as it looks once it is resized."""
    height, width = mask.shape
    stretch = chance.uniform(1.15, 2.6) if chance.random() < 0.7 else 1 / chance.uniform(1.1, 1.6)
    extra = round(height * (stretch - 1)) if stretch > 1 else round(width * (1 / stretch - 1))
    before = round(extra * chance.uniform(0.3, 0.7))
    sides = (before, extra - before, 0, 0) if stretch > 1 else (0, 0, before, extra - before)
    kind = int(chance.choice([cv2.BORDER_CONSTANT, cv2.BORDER_CONSTANT, cv2.BORDER_REFLECT]))
    grey = int(chance.choice([0, 0, 255, chance.integers(256)]))

    def framed(picture: Pixels, bars: int) -> Pixels:
        top, bottom, left, right = sides
        padded = cv2.copyMakeBorder(picture, top, bottom, left, right, kind, value=(bars,) * 3)
        return np.asarray(cv2.resize(padded, (width, height), interpolation=cv2.INTER_AREA))

    return framed(image, grey), (framed(mask * np.uint8(255), 0) > 127).view(np.uint8)


def _ink(layer: Pixels, chance: Generator) -> tuple[float, ...]:
    for _ in range(chance.integers(1, 5)):
        start = chance.uniform(0, 1, 2) * layer.shape[::-1]
        path = start + np.cumsum(chance.normal(0, chance.uniform(1, 14), (4, 2)), axis=0)
        cv2.polylines(layer, [path.astype(np.int32)], False, 255, int(chance.integers(3, 14)))
    inks = [(90, 40, 150), (130, 60, 170), (40, 50, 140), (30, 110, 120), (25, 20, 45)]
    return inks[chance.integers(len(inks))]


def _ruler(layer: Pixels, chance: Generator) -> tuple[float, ...]:
    angle = chance.choice([0, np.pi / 2, chance.uniform(0, np.pi)])
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    middle, gap = chance.uniform(0, 1, 2) * layer.shape[::-1], chance.uniform(3, 10)
    length, count = chance.uniform(3, 12), chance.integers(4, 20)
    ticks = [
        [foot := middle + tick * gap * along, foot + across * length * (1 if tick % 5 else 1.6)]
        for tick in range(-count, count)
    ]
    cv2.polylines(layer, list(np.array(ticks, np.int32)), False, 255, int(chance.integers(1, 3)))
    return (25, 25, 25) if chance.random() < 0.85 else (245, 245, 245)


def _sticker(layer: Pixels, chance: Generator) -> tuple[float, ...]:
    angle, half = chance.uniform(0, 2 * np.pi), np.array(layer.shape[::-1]) / 2
    x, y = (half + half * chance.uniform(0.8, 1.4) * [np.cos(angle), np.sin(angle)]).astype(int)
    cv2.circle(layer, (int(x), int(y)), int(half[1] * chance.uniform(0.3, 0.8)), 255, -1)
    stickers = [(40, 90, 200), (40, 160, 90), (240, 210, 40), (245, 130, 30), (215, 35, 45)]
    return stickers[chance.integers(len(stickers))]


def _bubbles(layer: Pixels, chance: Generator) -> tuple[float, ...]:
    for _ in range(chance.integers(2, 12)):
        x, y = (chance.uniform(0, 1, 2) * layer.shape[::-1]).astype(int)
        cv2.circle(layer, (int(x), int(y)), int(2 + chance.exponential(5)), 255, 1)
    return (245, 245, 250) if chance.random() < 0.6 else (90, 80, 80)


def artefacts(image: Pixels, mask: Pixels, chance: Generator) -> Pair:
    """Ink and stickers beside the lesion, and rulers and bubbles anywhere."""
    draw = (_ink, _ink, _ruler, _sticker, _bubbles)[chance.integers(5)]
    layer = np.zeros_like(mask)
    colour = (draw(layer, chance) + chance.normal(0, 15, 3)).clip(0, 255).astype(np.uint8)
    if draw in (_ink, _sticker):
        layer[mask > 0] = 0
    share = cv2.GaussianBlur(layer.astype(np.float32), (0, 0), chance.uniform(0.4, 1.2)) / 255
    share *= np.float32(chance.uniform(0.85 if draw is _sticker else 0.45, 1))
    return _blend(image, np.full_like(image, colour), share), mask


def handheld(image: Pixels, mask: Pixels, chance: Generator) -> Pair:
    """An ordinary camera's uneven light, and its blur or grain."""
    light = np.exp(chance.normal(-0.1, 0.22, (2, chance.integers(2, 4)))).astype(np.float32)
    lit = image * cv2.resize(light, mask.shape[::-1], interpolation=cv2.INTER_CUBIC)[..., None]
    if chance.random() < 0.5:
        lit = np.asarray(cv2.GaussianBlur(lit, (0, 0), chance.uniform(0.4, 1.5)))
    else:
        lit += chance.uniform(1, 6) * chance.standard_normal((*mask.shape, 1), np.float32)
    return lit.clip(0, 255).astype(np.uint8), mask


def tint(image: Pixels, mask: Pixels, chance: Generator) -> Pair:
    """Another camera's white balance and gamma."""
    gamma, gains = np.exp(chance.uniform(-0.25, 0.25)), np.exp(chance.uniform(-0.15, 0.15, 3))
    table = 255 * np.linspace(0, 1, 256)[:, None, None] ** gamma * gains
    return np.asarray(cv2.LUT(image, table.clip(0, 255).astype(np.uint8)), np.uint8), mask


def dark_rim(image: Pixels, mask: Pixels, chance: Generator) -> Pair:
    """What a dermoscope's round tube lets through."""
    height, width = mask.shape
    down, across = np.ogrid[:height, :width]
    radius = np.hypot(down - height / 2, across - width / 2) / (max(height, width) / 2)
    light = ((chance.uniform(0.85, 1.2) - radius) / chance.uniform(0.02, 0.3)).clip(0, 1)
    return (image * light[..., None]).astype(np.uint8), mask * (light > 0.15)
