"""The demo's dataset, which is drawn and not downloaded."""

from pathlib import Path, PurePath

from lesionseg.data.datasets.dataset import Dataset, Placed
from lesionseg.data.names import without_mask_mark


def _draw(folder: Path, seed: int) -> None:
    from lesionseg.data.datasets.demo import draw_dataset  # reading settings needs no NumPy

    draw_dataset(folder, seed)


def _place(path: PurePath) -> Placed:
    split, kind, _ = path.parts
    return Placed(kind == "masks", without_mask_mark(path.stem), split)


GENERATED = Dataset(
    "generated images",
    "drawn by lesionseg, and free of restrictions.",
    may_be_shared=True,
    place=_place,
    draw=_draw,
)
