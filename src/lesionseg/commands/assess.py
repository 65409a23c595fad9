"""Scoring finished models on a labelled source, without the images that they have seen."""

import re
import shutil
import tempfile
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from statistics import fmean

from lesionseg.commands.labelled import read_labelled
from lesionseg.data.config import DatasetConfig
from lesionseg.data.division import images_to_test
from lesionseg.data.duplicates import find_duplicates, leaked
from lesionseg.data.reading import Labelled
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import ALL_METRICS
from lesionseg.evaluation.statistics import holm, paired_difference
from lesionseg.inference.bundle import SEEN, Bundle
from lesionseg.inference.predictor import Predictor, check_margin
from lesionseg.inference.split_scores import Row, SplitScores, sentence
from lesionseg.system.files import read_json, staged_folder, write_csv, write_json, written

_OUTPUTS = re.compile(r"metrics\.json|per_image\.csv|overlays/.*")
_COLUMNS = ("model", "id", *ALL_METRICS, "lesion_fraction", "confidence")


def assess(
    models: Mapping[str, Bundle], data: DatasetConfig, out: Path, margin: float = 0
) -> dict[str, Row]:
    """Write metrics.json, per_image.csv and overlays/. Returns the first, by each model's name."""
    check_margin(margin)
    _check_out(out, data.source)
    rows: dict[str, dict[int, Row]] = {name: {} for name in models}
    metrics: dict[str, Row] = {name: {} for name in models}
    with staged_folder(out, "assess") as folder, tempfile.TemporaryDirectory() as scratch:
        (folder / "overlays").mkdir()
        # Each size is decoded from the originals, since resizing twice would handicap a model.
        for size in dict.fromkeys(bundle.size for bundle in models.values()):
            dataset = read_labelled(data, size, Path(scratch))
            dataset.store.index["description"] = dataset.description()
            tested = _tested(dataset)
            for number, (name, bundle) in enumerate(models.items(), 1):
                if bundle.size == size:
                    scores = _score(bundle, dataset, tested, margin)
                    rows[name] = scores.rows
                    metrics[name] = scores.summary() | {
                        "left_out": len(tested) - len(scores.rows),
                        "bundle": bundle.hash,
                        "margin": margin,
                    }
                    if dataset.from_model:
                        metrics[name]["truth_from_model"] = dataset.from_model
                    if scores.rows:
                        scores.save_sheets(folder / "overlays", _file_name(number, name))
            shutil.rmtree(dataset.store.folder)
        for name, comparison in _compare(rows):
            metrics[name].setdefault("comparisons", []).append(comparison)
        write_json(folder / "metrics.json", metrics)
        table = ({"model": name} | row for name in models for row in rows[name].values())
        write_csv(folder / "per_image.csv", table, _COLUMNS)
    return metrics


def _check_out(out: Path, source: str | None) -> None:
    if source and out.resolve().is_relative_to(Path(source).expanduser().resolve()):
        raise UserError(
            f"--out: {out} is inside {source}, where its overlays would be taken for "
            "photographs. Choose a folder outside it."
        )
    # The papers' stages and upgraded studies name no command, so `staged_folder` would allow them.
    if others := sorted(name for name in written(out) if not _OUTPUTS.fullmatch(name)):
        raise UserError(
            f"--out: {out} holds another command's results, such as {others[0]}. Choose another "
            "folder."
        )


def _tested(dataset: Labelled) -> set[int]:
    rows = dataset.store.rows
    links = list(find_duplicates(rows, rows)) if dataset.role.is_resplit else []
    return images_to_test(dataset, links, seed=0)


def _score(bundle: Bundle, dataset: Labelled, tested: set[int], margin: float) -> SplitScores:
    store = dataset.store
    unseen = sorted(tested - leaked(store.rows, "test", read_json(bundle.file(SEEN))))
    predictor = Predictor(bundle)
    logits = (predictor.logits(store.pixels(at)) + margin for at in unseen)
    return SplitScores.of(store, unseen, logits, bundle.manifest.threshold)


def _file_name(number: int, model: str) -> str:
    return "-".join([str(number), *re.findall(r"\w+", model)[-2:]])[:80]


def _compare(rows: Mapping[str, Mapping[int, Row]]) -> list[tuple[str, Row]]:
    """Each model against each earlier one, all on the images that none of them has seen."""
    fair = sorted(set.intersection(*map(set, rows.values())))
    if not fair:
        return []
    jaccards = {name: [rows[name][at]["jaccard"] for at in fair] for name in rows}
    pairs = list(combinations(rows, 2))
    differences = [paired_difference(jaccards[name], jaccards[other]) for other, name in pairs]
    corrected = holm([difference.p_value for difference in differences])
    return [
        (
            name,
            {
                "against": other,
                "images": len(fair),
                "jaccard": fmean(jaccards[name]),
                "other_jaccard": fmean(jaccards[other]),
                "difference": difference.mean,
                "low": difference.low,
                "high": difference.high,
                "p_value": p_value,
            },
        )
        for (other, name), difference, p_value in zip(pairs, differences, corrected, strict=True)
    ]


def report(metrics: Mapping[str, Row]) -> list[str]:
    """What was found, in sentences."""
    lines = [f"{sentence(name, summary)}." for name, summary in metrics.items()]
    comparisons = [(name, one) for name in metrics for one in metrics[name].get("comparisons", ())]
    for name, found in comparisons:
        lines.append(
            f"On the {found['images']} images that no model has seen, {name} scores "
            f"{found['jaccard']:.4f} and {found['against']} {found['other_jaccard']:.4f}: a "
            f"difference of {found['difference']:+.4f} (95% interval {found['low']:+.4f} to "
            f"{found['high']:+.4f}, p = {found['p_value']:.2g}). "
            f"{_verdict(name, found, len(comparisons))}."
        )
    if assisted := max(summary.get("truth_from_model", 0) for summary in metrics.values()):
        lines.append(
            f"{assisted:,} of the true masks began as a model's outline, which flatters that model "
            "and those trained on its outlines. Masks drawn from scratch are a fairer test."
        )
    if not any(summary["images"] for summary in metrics.values()):
        lines.append("Every image has been seen, so nothing was scored. Give other photographs.")
    elif len(metrics) > 1 and not comparisons:
        lines.append("Every image has been seen by one of the models, so they cannot be compared.")
    return lines


def _verdict(name: str, found: Row, comparisons: int) -> str:
    """The interval is too narrow for a few images, and makes no allowance for other comparisons."""
    if round(found["low"], 4) <= 0 <= round(found["high"], 4):
        return "This could be chance"
    better = name if found["low"] > 0 else found["against"]
    if found["p_value"] < 0.05:
        return f"{better} is better"
    allowance = f", which allows for {comparisons} comparisons," * (comparisons > 1)
    return f"The interval favours {better}, but the test{allowance} needs more images to confirm it"
