"""The metrics: per image, then a plain mean. The first six are as ISIC's scorer defines them."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.rle import RLE
from lesionseg.evaluation.boundary import boundary_scores

METRICS = ("accuracy", "sensitivity", "specificity", "dice", "jaccard", "threshold_jaccard")
# In pixels, and lower is better. The others run from 0 to 1, and higher is better.
DISTANCES = ("hd95", "assd")
ALL_METRICS = (*METRICS, "precision", *DISTANCES, "boundary_f")
TITLES = {name: name.replace("_", " ").title() for name in ALL_METRICS} | {
    "hd95": "HD95 (pixels)",
    "assd": "ASSD (pixels)",
}
# Below this, ISIC counts an outline as a failure.
FAILURE_JACCARD = 0.65

Scores = dict[str, float]


class Counts(NamedTuple):
    both: int
    truth: int
    predicted: int
    total: int


def count_runs(truth: NDArray[np.uint32], predicted: NDArray[np.uint32], total: int) -> Counts:
    """Count pixels from the positions at which each mask turns from skin to lesion and back."""

    def covered(edges: NDArray[np.uint32]) -> int:
        return int(np.diff(edges.astype(np.int64), append=total)[::2].sum())

    in_truth, in_predicted = covered(truth), covered(predicted)
    # Taken together, the two masks' edges enclose the pixels that are in exactly one of them.
    in_one = covered(np.sort(np.concatenate([truth, predicted])))
    return Counts((in_truth + in_predicted - in_one) // 2, in_truth, in_predicted, total)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 1.0  # with nothing to find, nothing was missed


def scores(both: int, truth: int, predicted: int, total: int) -> Scores:
    union = truth + predicted - both
    neither = total - union
    jaccard = _ratio(both, union)
    return {
        "accuracy": (both + neither) / total,
        "sensitivity": _ratio(both, truth),
        "specificity": _ratio(neither, total - truth),
        "dice": _ratio(2 * both, truth + predicted),
        "jaccard": jaccard,
        "threshold_jaccard": jaccard if jaccard >= FAILURE_JACCARD else 0.0,
    }


def all_scores(truth: RLE, predicted: RLE) -> Scores:
    """Every one of ALL_METRICS, for two masks of one size."""
    counts = count_runs(truth.edges, predicted.edges, truth.total)
    # Finding nothing is right only where there is nothing, or it would raise the mean.
    precision = counts.both / counts.predicted if counts.predicted else float(not counts.truth)
    return scores(*counts) | {"precision": precision} | boundary_scores(truth, predicted)._asdict()


def mean_scores(per_image: Sequence[Mapping[str, float]]) -> Scores:
    """The mean of each metric that every image has. Older bundles have only ISIC's six."""
    names = [name for name in ALL_METRICS if all(name in row for row in per_image)]
    return {name: fmean(row[name] for row in per_image) for name in names}
