"""The gate that a challenger must pass to become the champion. It sees validation scores only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from lesionseg.evaluation.config import PromoteConfig
from lesionseg.evaluation.statistics import interval, paired_difference
from lesionseg.records import Verification


@dataclass(frozen=True)
class Check:
    passed: bool
    evidence: str  # what was compared and what was found
    advice: str = ""  # what to do if it failed


def verified(verification: Verification | None) -> Check:
    if not verification:
        return Check(
            False,
            "The exported model was never compared with the trained network.",
            "Run `lesionseg export` and `lesionseg register` again.",
        )
    return Check(
        True,
        f"The exported model matched the trained network on the {verification.images} images "
        "that were tried.",
    )


def clears_floor(
    jaccards: Sequence[float], config: PromoteConfig, folds: int = 0, *, if_in_doubt: bool = False
) -> Check:
    """`if_in_doubt` passes a lower mean too, unless the images show that it is really lower."""
    if not jaccards:
        return Check(
            False,
            "It has no honest score, because it or the model that it started from was trained on "
            "all of its validation images.",
            "Add new images, or start from a model that has not seen these (train.start_from).",
        )
    mean = fmean(jaccards)
    images = (
        "images, each scored by a network that was trained without it"
        if folds
        else "validation images that it was not trained on"
    )
    evidence = f"Its mean Jaccard is {mean:.4f} on {len(jaccards)} {images}."
    high = min(interval(np.array(jaccards))[1], max(jaccards)) if if_in_doubt else mean
    if mean < config.floor <= high:
        return Check(
            True,
            f"{evidence} That is under the floor of {config.floor:g}, but not clearly: the 95% "
            f"interval reaches {high:.4f}. Add images before you rely on it.",
        )
    return Check(
        mean >= config.floor,
        f"{evidence} A champion needs {config.floor:g}.",
        "Look at the worst cases in outputs/evaluate/overlays for wrong masks, or add images. "
        "The floor is promote.floor.",
    )


def no_worse_than_parent(parent: Mapping[str, float]) -> Check:
    """`parent` is the comparison that `evaluate` made."""
    return Check(
        parent["high"] >= 0,
        against_parent(parent),
        "Use the parent itself: `lesionseg register --exported starter` (or its folder), then "
        "`lesionseg promote`. Or check the masks, and fine-tune on more of them.",
    )


def against_parent(parent: Mapping[str, float]) -> str:
    theirs = parent["jaccard"]
    return (
        f"On {parent['images']} images that neither was trained on, it scores "
        f"{theirs + parent['difference']:.4f} and the model that it was fine-tuned from "
        f"{theirs:.4f}. {_finding(parent['difference'], parent['low'], parent['high'])}"
    )


def enough_images(count: int, of: int, config: PromoteConfig, folds: int = 0) -> Check:
    if count == of:
        evidence = f"All {of} of its scored images are fair to both models"
    else:
        evidence = (
            f"{count} of its {of} scored images are fair to both models. One or the other was "
            f"trained on the other {of - count}, and has no honest score for them"
        )
    advice = f"Add images that neither model has seen, until {config.min_images - count} more "
    advice += (
        "are outside the test split."
        if folds
        else "are in the validation split. Or use cross-validation (data.folds: 5), which scores "
        "every image outside the test split."
    )
    return Check(
        count >= config.min_images, f"{evidence}. A comparison needs {config.min_images}.", advice
    )


def no_worse(
    challenger: Sequence[float], champion: Sequence[float], config: PromoteConfig
) -> Check:
    found = paired_difference(challenger, champion)
    evidence = (
        f"On the {len(challenger)} fair images it scores {fmean(challenger):.4f} and the champion "
        f"{fmean(champion):.4f}. {_finding(found.mean, found.low, found.high)}"
    )
    if found.high < 0:
        return Check(False, evidence, "Keep the champion, or train again and compare.")
    if found.low < -config.margin:
        return Check(
            False,
            f"{evidence} It may be worse by more than the {config.margin:g} that is allowed.",
            "More images would settle it: four times as many halve the interval.",
        )
    allowed = f" Any loss is within the {config.margin:g} that is allowed." * (found.low <= 0)
    return Check(True, evidence + allowed)


def _finding(mean: float, low: float, high: float) -> str:
    verdict = "better" if low > 0 else "worse" if high < 0 else "not clearly better or worse"
    return (
        f"It is {verdict}: the difference is {mean:+.4f} (95% interval {low:+.4f} to {high:+.4f})."
    )
