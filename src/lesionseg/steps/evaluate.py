"""Step 4: score the trained network per image, at each mask's own size."""

from pathlib import Path
from typing import Any

from lesionseg.data.outline import Outline
from lesionseg.data.store import Store
from lesionseg.data.twins import leaked
from lesionseg.evaluation.config import EvaluateConfig
from lesionseg.evaluation.metrics import count_runs, scores
from lesionseg.evaluation.statistics import summarise
from lesionseg.files import read_json, read_output, staged_folder, write_csv, write_json
from lesionseg.inference import bundle as layout
from lesionseg.inference.fusion import fused
from lesionseg.inference.postprocess import to_mask
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import Segmenter
from lesionseg.reporting.pictures import LEGEND, overlay, save_sheet
from lesionseg.terminal import progress, say
from lesionseg.training.hardware import Hardware
from lesionseg.training.loop import predict_logits

_OUTPUTS = ("metrics.json", "per_image.csv", "record.json", "overlays")
_CASES_PER_SHEET = 8

Row = dict[str, Any]


def evaluate(config: EvaluateConfig, prepared: Path, trained: Path, out: Path) -> None:
    training = read_output(trained / "record.json", "train")
    seen = read_json(trained / layout.SEEN)
    tests = sorted(
        (prepared / "tests").glob("[!.]*/"), key=lambda path: (path.name != "test", path)
    )
    stores = {folder.name: Store(folder) for folder in (prepared / "val", *tests)}
    for store in stores.values():
        store.require_size(training["train"]["size"])
    model = fused(
        segmenter.load(ModelConfig.model_validate(training["model"]), trained / layout.WEIGHTS)
    )
    # Full precision, so that the score is that of the exported model on any machine.
    hardware = Hardware.choose("cpu" if training["train"]["device"] == "cpu" else "auto", "fp32")

    with staged_folder(out, _OUTPUTS) as folder:
        (folder / "overlays").mkdir()
        metrics, table = {}, []
        for split, store in stores.items():
            leaks = leaked(store.rows, split, seen)
            # A dataset's own splits are scored as published. A further test set never is.
            is_own = split in ("val", "test")
            positions = [at for at in range(len(store)) if is_own or at not in leaks]
            rows = _score(model, store, positions, hardware, config.threshold)
            about = {"data": store.index["description"]}
            metrics[split] = _summary(
                rows, about | {"leaked" if is_own else "left_out": len(leaks)}
            )
            if is_own and leaks:
                clean = {at: row for at, row in rows.items() if at not in leaks}
                metrics[f"{split}_without_leaks"] = _summary(
                    clean, about | {"left_out": len(leaks)}
                )
            table += [{"split": split, **row, "leaked": at in leaks} for at, row in rows.items()]
            if rows:
                _save_cases(
                    model, store, rows, hardware, config.threshold, folder / "overlays" / split
                )

        write_json(folder / "metrics.json", metrics)
        write_csv(folder / "per_image.csv", table)
        datasets = {split: store.index["dataset"] for split, store in stores.items()}
        record = {"training": training["key"], "threshold": config.threshold, "datasets": datasets}
        write_json(folder / "record.json", record)
    for split, summary in metrics.items():
        say(_sentence(split, summary))


def _score(
    model: Segmenter, store: Store, positions: list[int], hardware: Hardware, threshold: float
) -> dict[int, Row]:
    rows = {}
    with progress() as bar:
        all_logits = predict_logits(model, store, hardware, positions)
        for at, logits in zip(bar.track(positions, description="Scoring"), all_logits, strict=True):
            truth = store.outline(at)
            counts = count_runs(
                truth.edges, Outline.of(to_mask(logits, truth.size, threshold)).edges, truth.total
            )
            rows[at] = {
                "id": store.rows[at]["id"],
                **scores(*counts),
                "lesion_fraction": counts.truth / counts.total,
            }
    return rows


def _summary(rows: dict[int, Row], about: Row) -> Row:
    return (summarise(list(rows.values())) if rows else {"images": 0}) | about


def _save_cases(
    model: Segmenter,
    store: Store,
    rows: dict[int, Row],
    hardware: Hardware,
    threshold: float,
    stem: Path,
) -> None:
    ranked = sorted(rows, key=lambda at: rows[at]["jaccard"])
    middle = max(0, (len(ranked) - _CASES_PER_SHEET) // 2)
    for kind, start in (("worst", 0), ("typical", middle)):
        cases = ranked[start : start + _CASES_PER_SHEET]
        tiles = [
            (
                overlay(
                    store.pixels(at), store.small_mask(at), to_mask(logits, store.size, threshold)
                ),
                f"J {rows[at]['jaccard']:.3f}  {rows[at]['id']}",
            )
            for at, logits in zip(cases, predict_logits(model, store, hardware, cases), strict=True)
        ]
        title = f"{kind.capitalize()} cases of {stem.name}: {store.index['description']} ({LEGEND})"
        save_sheet(stem.with_name(f"{stem.name}.{kind}.jpg"), title, tiles)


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
