"""Step 4: score the trained network per image, at each mask's own size."""

from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionseg.data.decode.images import encode
from lesionseg.data.decode.rle import RLE
from lesionseg.data.duplicates import leaked
from lesionseg.data.store import Store
from lesionseg.evaluation.config import EvaluateConfig
from lesionseg.evaluation.statistics import summarise
from lesionseg.evaluation.threshold import CANDIDATES, best_threshold
from lesionseg.inference import bundle as layout
from lesionseg.inference.fusion import fused
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.postprocess import confidence, to_mask
from lesionseg.inference.scoring import score_logits
from lesionseg.records import EvaluationRecord
from lesionseg.reporting.pictures import LEGEND, overlay, save_sheet
from lesionseg.steps.trained import load_trained, read_training
from lesionseg.system.devices import Hardware
from lesionseg.system.files import read_json, read_output, staged_folder, write_csv, write_json
from lesionseg.system.terminal import progress, say

_OUTPUTS = ("metrics.json", "per_image.csv", "record.json", "overlays")
_CASES_PER_SHEET = 8

Row = dict[str, Any]
Predict = Callable[[Store, Sequence[int]], Iterator[NDArray[np.float32]]]


def evaluate(
    config: EvaluateConfig,
    prepared: Path,
    trained: Path,
    out: Path,
    examples: int = 0,
    validation: Path | None = None,
) -> None:
    """`examples` asks for that many single overlays of test images, from small lesions to large.

    `validation` is where to choose the threshold, if `prepared` holds only test images.
    """
    training = read_training(trained)
    model = fused(load_trained(trained, training, config.flips))
    # Full precision, so that the score is that of the exported model on any machine.
    hardware = Hardware.choose("cpu" if training.train.device == "cpu" else "auto", "fp32")

    def predict(store: Store, positions: Sequence[int]) -> Iterator[NDArray[np.float32]]:
        store.require_size(training.train.size)
        return predict_logits(model, store, hardware, positions)

    with staged_folder(out, _OUTPUTS) as folder:
        seen = read_json(trained / layout.SEEN)
        threshold = config.threshold
        if threshold == "auto":
            threshold = _choose_threshold(predict, Store(validation or prepared / "val"))
            say(f"The threshold is {threshold}.")
        stores = write_scores(predict, threshold, seen, prepared, folder, examples)
        EvaluationRecord(
            training=training.key,
            weights_hash=training.weights_hash,
            threshold=threshold,
            flips=config.flips,
            datasets={split: store.index["dataset"] for split, store in stores.items()},
            hashes={split: store.index["hash"] for split, store in stores.items()},
        ).write(folder / "record.json")


def _choose_threshold(predict: Predict, validation: Store) -> float:
    """At the network's own size, which is quick and close enough to rank thresholds."""

    def jaccards(at: int, logits: NDArray[np.float32]) -> list[float]:
        truth = RLE.of(validation.small_mask(at))
        return [score_logits(logits, truth, value)["jaccard"] for value in CANDIDATES]

    return best_threshold(starmap(jaccards, enumerate(predict(validation, range(len(validation))))))


def write_scores(
    predict: Predict, threshold: float, seen: list[Row], prepared: Path, out: Path, examples: int
) -> dict[str, Store]:
    """Score every split but `train`, and return those splits."""
    folders = [
        prepared / "tests" / name
        for name in read_output(prepared / "tests" / "index.json", "prepare")
    ]
    if (prepared / "val" / "index.json").exists():
        folders.insert(0, prepared / "val")
    stores = {folder.name: Store(folder) for folder in folders}
    (out / "overlays").mkdir(parents=True)

    metrics, table = {}, []
    for split, store in stores.items():
        leaks = leaked(store.rows, split, seen)
        # A dataset's own splits are scored as published. A further test set never is.
        is_own = split in ("val", "test")
        positions = [at for at in range(len(store)) if is_own or at not in leaks]
        rows, found = _score(predict, threshold, store, positions)
        about = {"data": store.index["description"]}
        metrics[split] = _summary(rows, about | {"leaked" if is_own else "left_out": len(leaks)})
        if is_own and leaks:
            clean = {at: row for at, row in rows.items() if at not in leaks}
            metrics[f"{split}_without_leaks"] = _summary(clean, about | {"left_out": len(leaks)})
        table += [
            {"split": split, **row, "leaked": at in leaks, **about} for at, row in rows.items()
        ]
        if rows:
            _save_overlays(store, rows, found, out / "overlays", examples if split == "test" else 0)

    write_json(out / "metrics.json", metrics)
    write_csv(out / "per_image.csv", table)
    for split, summary in metrics.items():
        say(_sentence(split, summary))
    return stores


def _score(
    predict: Predict, threshold: float, store: Store, positions: list[int]
) -> tuple[dict[int, Row], dict[int, RLE]]:
    """Each image's scores, and its predicted outline at the network's size."""
    rows, found = {}, {}
    with progress() as bar:
        for at, logits in zip(
            bar.track(positions, description="Scoring"), predict(store, positions), strict=True
        ):
            truth = store.outline(at)
            rows[at] = {
                "id": store.rows[at]["id"],
                **score_logits(logits, truth, threshold),
                "lesion_fraction": truth.area / truth.total,
                "confidence": confidence(logits, threshold),
            }
            found[at] = RLE.of(to_mask(logits, store.size, threshold))
    return rows, found


def _summary(rows: dict[int, Row], about: Row) -> Row:
    return (summarise(list(rows.values())) if rows else {"images": 0}) | about


def _save_overlays(
    store: Store, rows: dict[int, Row], found: dict[int, RLE], out: Path, examples: int
) -> None:
    def overlays(cases: list[int]) -> Iterator[tuple[Image.Image, str]]:
        for at in cases:
            picture = overlay(store.pixels(at), store.small_mask(at), found[at].mask())
            yield picture, f"J {rows[at]['jaccard']:.3f}  {rows[at]['id']}"

    split, ranked = store.folder.name, sorted(rows, key=lambda at: rows[at]["jaccard"])
    middle = max(0, (len(ranked) - _CASES_PER_SHEET) // 2)
    for kind, start in (("worst", 0), ("typical", middle)):
        title = f"{kind.capitalize()} cases of {split}: {store.index['description']} ({LEGEND})"
        tiles = list(overlays(ranked[start : start + _CASES_PER_SHEET]))
        save_sheet(out / f"{split}.{kind}.jpg", title, tiles)

    by_size = sorted(rows, key=lambda at: rows[at]["lesion_fraction"])
    cases = [by_size[(2 * step + 1) * len(by_size) // (2 * examples)] for step in range(examples)]
    for step, (picture, _) in enumerate(overlays(cases)):
        (out / f"example-{step}.jpg").write_bytes(encode(picture, "JPEG", quality=85))


def _sentence(split: str, summary: Row) -> str:
    text = f"{split} ({summary['data']}): {summary['images']} images"
    if summary["images"]:
        interval = summary["ci95"]["jaccard"]
        text += (
            f", Jaccard {summary['jaccard']:.4f} (95% interval {interval['low']:.4f} to "
            f"{interval['high']:.4f})"
        )
    if summary.get("left_out"):
        text += f", leaving out {summary['left_out']} that the model was trained or validated on"
    return text
