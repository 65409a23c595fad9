"""Step 4: score the trained network per image, at each mask's own size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE
from lesionseg.data.duplicates import leaked
from lesionseg.data.store import Store, training_data_hash
from lesionseg.data.subset import validation_images
from lesionseg.evaluation.config import EvaluateConfig
from lesionseg.evaluation.promotion import against_parent
from lesionseg.evaluation.statistics import paired_difference
from lesionseg.evaluation.threshold import CANDIDATES, best_threshold
from lesionseg.inference import bundle as layout
from lesionseg.inference.fusion import fused
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.postprocess import logit
from lesionseg.inference.scoring import score_logits
from lesionseg.inference.split_scores import Row, SplitScores, sentence
from lesionseg.records import EvaluationRecord, Metrics, TrainingRecord
from lesionseg.steps.trained import load_trained, read_training
from lesionseg.system.devices import Hardware
from lesionseg.system.files import (
    hash_file,
    read_json,
    read_output,
    staged_folder,
    write_csv,
    write_json,
)
from lesionseg.system.terminal import say

Logits = NDArray[np.float32]
Predict = Callable[[Store, Sequence[int]], Iterator[Logits]]


@dataclass(frozen=True)
class _Validation:
    """The validation images' logits, with what the scores need to know of how they were made."""

    store: Store
    logits: list[Logits]
    seen: list[Row]  # by the weights that made them
    parent_jaccards: list[float] = field(default_factory=list)
    folds: NDArray[np.int64] | None = None  # the one that held out each image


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
    # Full precision, so that the score is that of the exported model on any machine.
    hardware = Hardware.choose("cpu" if training.train.device == "cpu" else "auto", "fp32")

    def predictor(fold: int | None) -> Predict:
        model = hardware.place(fused(load_trained(trained, training, config.flips, fold)))

        def predict(store: Store, positions: Sequence[int]) -> Iterator[Logits]:
            store.require_size(training.train.size)
            return predict_logits(model, store, hardware, positions)

        return predict

    with staged_folder(out, "evaluate") as folder:
        seen, predict = read_json(trained / layout.SEEN), predictor(None)
        home = validation.parent if validation else prepared
        has_val = (prepared / "val" / "index.json").exists()
        threshold, val = config.threshold, None
        if has_val or threshold == "auto":
            val = _predict_validation(training, home, seen, predict, predictor)
        if threshold == "auto":
            assert val is not None
            threshold = _choose_threshold(val)
            say(f"The threshold is {threshold}.")
        stores = write_scores(
            predict, threshold, seen, prepared, folder, examples, val if has_val else None
        )
        EvaluationRecord(
            training=training.key,
            weights_hash=training.weights_hash,
            threshold=threshold,
            flips=config.flips,
            datasets={split: store.index["dataset"] for split, store in stores.items()},
            hashes={split: store.index["hash"] for split, store in stores.items()},
            table_hash=hash_file(folder / "per_image.csv"),
        ).write(folder / "record.json")


def _predict_validation(
    training: TrainingRecord,
    prepared: Path,
    seen: list[Row],
    predict: Predict,
    predictor: Callable[[int], Predict],
) -> _Validation:
    store = Store(prepared / "val")
    if training_data_hash(Store(prepared / "train"), store) != training.data.hash:
        # The folds and the parent's scores belong to other images.
        return _Validation(store, list(predict(store, range(len(store)))), seen)
    store = validation_images(prepared)
    if not training.data.folds:
        logits = list(predict(store, range(len(store))))
        return _Validation(store, logits, seen, training.parent_jaccards)
    folds = np.array([row["fold"] for row in store.rows])
    found: dict[int, Logits] = {}
    for fold in np.unique(folds).tolist():
        held_out = np.flatnonzero(folds == fold).tolist()
        found.update(zip(held_out, predictor(fold)(store, held_out), strict=True))
    logits = [found[at] for at in range(len(store))]
    return _Validation(store, logits, seen[: training.inherited], training.parent_jaccards, folds)


def _choose_threshold(val: _Validation) -> float:
    """At the network's own size, which is quick and close enough to rank thresholds.

    With folds, it also shifts each fold's logits, so that they are cut at the threshold which the
    other folds prefer. No image then helps to choose the threshold that it is scored at.
    """
    truths = (RLE.of(val.store.small_mask(at)) for at in range(len(val.store)))
    jaccards = np.array(
        [
            [score_logits(logits, truth, value)["jaccard"] for value in CANDIDATES]
            for logits, truth in zip(val.logits, truths, strict=True)
        ]
    )
    chosen = best_threshold(jaccards)
    if val.folds is not None:
        for at, fold in enumerate(val.folds):
            val.logits[at] += logit(chosen) - logit(best_threshold(jaccards[val.folds != fold]))
    return chosen


def write_scores(
    predict: Predict,
    threshold: float,
    seen: list[Row],
    prepared: Path,
    out: Path,
    examples: int,
    val: _Validation | None = None,
) -> dict[str, Store]:
    """Score every split but `train`, and return those splits."""
    tests = read_output(prepared / "tests" / "index.json", "prepare")
    stores = {name: Store(prepared / "tests" / name) for name in tests}
    if (prepared / "val" / "index.json").exists():
        stores = {"val": val.store if val else Store(prepared / "val")} | stores
    (out / "overlays").mkdir(parents=True)

    metrics: Metrics = {}
    table = []
    for split, store in stores.items():
        known = val if split == "val" else None
        leaks = leaked(store.rows, split, known.seen if known else seen)
        # A dataset's own splits are scored as published. A further test set never is.
        is_own = split in ("val", "test")
        positions = [at for at in range(len(store)) if is_own or at not in leaks]
        logits: Iterable[Logits] = known.logits if known else predict(store, positions)
        scores = SplitScores.of(store, positions, logits, threshold)
        metrics[split] = scores.summary() | {"leaked" if is_own else "left_out": len(leaks)}
        if is_own and leaks:
            metrics[f"{split}_without_leaks"] = scores.summary(leaks) | {"left_out": len(leaks)}
        if known and known.folds is not None:
            metrics[split]["folds"] = len(set(known.folds))
        if known and known.parent_jaccards and len(leaks) < len(store):
            metrics[split]["parent"] = _compare(scores, known.parent_jaccards, leaks)
        about = {"data": store.index["description"]}
        table += [
            {"split": split, **row, "leaked": at in leaks, **about}
            for at, row in scores.rows.items()
        ]
        if positions:
            scores.save_sheets(out / "overlays", split)
            scores.save_examples(out / "overlays", examples if split == "test" else 0)

    write_json(out / "metrics.json", metrics)
    write_csv(out / "per_image.csv", table)
    for split, summary in metrics.items():
        say(sentence(f"{split}, out of fold" if "folds" in summary else split, summary))
    if comparison := metrics.get("val", {}).get("parent"):
        say(against_parent(comparison))
    return stores


def _compare(scores: SplitScores, parents: list[float], leaks: set[int]) -> Row:
    fair = [at for at in scores.rows if at not in leaks]
    theirs = [parents[at] for at in fair]
    found = paired_difference([scores.rows[at]["jaccard"] for at in fair], theirs)
    return {
        "jaccard": fmean(theirs),
        "difference": found.mean,
        "low": found.low,
        "high": found.high,
        "p_value": found.p_value,
        "images": len(fair),
    }
