"""Chosen images of one or more stores, and which of them each fold trains and scores on."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE
from lesionseg.data.store import Store


class Subset(Store):
    """Reads as a store does, with the first store's description."""

    def __init__(self, stores: Iterable[Store], keep: Callable[[dict[str, Any]], bool]) -> None:
        first, *_ = stores = list(stores)
        self.folder, self.index, self.size = first.folder, first.index, first.size
        self._places = [(s, at) for s in stores for at, row in enumerate(s.rows) if keep(row)]
        self.rows = [store.rows[at] for store, at in self._places]

    def pixels(self, position: int) -> NDArray[np.uint8]:
        store, at = self._places[position]
        return store.pixels(at)

    def outline(self, position: int) -> RLE:
        store, at = self._places[position]
        return store.outline(at)


def fold_count(store: Store) -> int:
    """0 without cross-validation."""
    return store.index.get("folds", 0)


def validation_images(prepared: Path) -> Store:
    """The images of the `val` scores, in order. With folds, the training images are among them."""
    validation = Store(prepared / "val")
    if not fold_count(validation):
        return validation
    return Subset([validation, Store(prepared / "train")], lambda row: not row.get("unscored"))


def without_fold(stores: Iterable[Store], fold: int | None) -> Store:
    return Subset(stores, lambda row: row["fold"] != fold)


def of_fold(stores: Iterable[Store], fold: int) -> Store:
    return Subset(stores, lambda row: row["fold"] == fold and not row.get("unscored"))
