"""One model's scores on a set of stored images, with their summary and overlays."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionseg.data.decode.images import encode
from lesionseg.data.decode.rle import RLE
from lesionseg.data.store import Store
from lesionseg.evaluation.metrics import all_scores
from lesionseg.evaluation.statistics import summarise
from lesionseg.inference.postprocess import confidence, to_outline
from lesionseg.reporting.pictures import LEGEND, overlay, save_sheet
from lesionseg.system.terminal import progress

_CASES_PER_SHEET = 8

Row = dict[str, Any]


@dataclass(frozen=True)
class SplitScores:
    store: Store
    # By position in the store: a row of per_image.csv, and the outline at the network's size.
    rows: dict[int, Row]
    found: dict[int, RLE]

    @classmethod
    def of(
        cls,
        store: Store,
        positions: Sequence[int],
        predictions: Iterable[NDArray[np.float32]],
        threshold: float,
    ) -> "SplitScores":
        """`predictions` are the logits of the images at `positions`."""
        rows, found = {}, {}
        with progress() as bar:
            tracked = bar.track(positions, description="Scoring")
            for at, logits in zip(tracked, predictions, strict=True):
                truth = store.outline(at)
                rows[at] = {
                    "id": store.rows[at]["id"],
                    **all_scores(truth, to_outline(logits, truth.size, threshold)),
                    "lesion_fraction": truth.area / truth.total,
                    "confidence": confidence(logits, threshold),
                }
                found[at] = to_outline(logits, store.size, threshold)
        return cls(store, rows, found)

    def summary(self, without: Iterable[int] = ()) -> Row:
        """This split's entry in metrics.json."""
        rows = [self.rows[at] for at in sorted(self.rows.keys() - without)]
        scores = summarise(rows) if rows else {"images": 0}
        return scores | {"data": self.store.index["description"]}

    def save_sheets(self, out: Path, name: str) -> None:
        """Writes NAME.worst.jpg and NAME.typical.jpg."""
        ranked = sorted(self.rows, key=lambda at: self.rows[at]["jaccard"])
        middle = max(0, (len(ranked) - _CASES_PER_SHEET) // 2)
        for kind, start in (("worst", 0), ("typical", middle)):
            title = f"{kind.capitalize()} cases of {name}: {self.store.index['description']}"
            tiles = list(self._overlays(ranked[start : start + _CASES_PER_SHEET]))
            save_sheet(out / f"{name}.{kind}.jpg", f"{title} ({LEGEND})", tiles)

    def save_examples(self, out: Path, count: int) -> None:
        """Single overlays, from small lesions to large."""
        by_size = sorted(self.rows, key=lambda at: self.rows[at]["lesion_fraction"])
        cases = [by_size[(2 * step + 1) * len(by_size) // (2 * count)] for step in range(count)]
        for step, (picture, _) in enumerate(self._overlays(cases)):
            (out / f"example-{step}.jpg").write_bytes(encode(picture, "JPEG", quality=85))

    def _overlays(self, cases: list[int]) -> Iterator[tuple[Image.Image, str]]:
        for at in cases:
            truth, row = self.store.small_mask(at), self.rows[at]
            picture = overlay(self.store.pixels(at), truth, self.found[at].mask())
            yield picture, f"J {row['jaccard']:.3f}  {row['id']}"


def sentence(name: str, summary: Row) -> str:
    text = f"{name} ({summary['data']}): {summary['images']} images"
    if summary["images"]:
        interval = summary["ci95"]["jaccard"]
        text += (
            f", Jaccard {summary['jaccard']:.4f} (95% interval {interval['low']:.4f} to "
            f"{interval['high']:.4f})"
        )
    if summary.get("left_out"):
        text += f", leaving out {summary['left_out']} that the model was trained or validated on"
    return text
