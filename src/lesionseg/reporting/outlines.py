"""A sheet of a dataset's outlines on their photographs, to show a person what was read."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from lesionseg.data.reading import Labelled
from lesionseg.reporting.pictures import TRUTH_COLOUR, draw_outline, save_sheet, tile

_DOUBTFUL, _TYPICAL = 36, 12
_TINT = np.c_[0.85 * np.eye(3), 0.15 * np.array(TRUTH_COLOUR)]


def save_outlines(path: Path, datasets: Sequence[Labelled]) -> None:
    """The least plausible come first. The last two rows are spread over all the rest."""
    ranked = sorted(
        (fit, number, at)
        for number, dataset in enumerate(datasets)
        for at, fit in enumerate(dataset.fits)
    )
    rest = ranked[_DOUBTFUL:]
    tiles = []
    for fit, number, at in ranked[:_DOUBTFUL] + rest[:: -(-len(rest) // _TYPICAL) or 1]:
        dataset = datasets[number]
        picture = np.array(tile(dataset.store.pixels(at)))
        mask = dataset.store.outline(at).resized(picture.shape[:2])
        # The tint shows which side of the line is the lesion.
        cv2.copyTo(cv2.transform(picture, _TINT), mask.view(np.uint8), picture)
        draw_outline(picture, mask, TRUTH_COLOUR)
        label = f"{dataset.role.label}:" if dataset.role.label else ""
        score = f"{fit:.2f}" if mask.any() else "empty"
        tiles.append((Image.fromarray(picture), f"{score}  {label}{dataset.pairs[at].id}"))
    title = (
        f"{len(tiles)} of {len(ranked):,} outlines as they were read, the least plausible first. "
        "The number is near 1 where the tinted lesion is darker than the skin just around it."
    )
    save_sheet(path, title, tiles, columns=6)
