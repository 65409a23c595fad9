"""The gate that a challenger must pass to become the champion. It sees validation scores only."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from lesionseg.evaluation.config import PromoteConfig
from lesionseg.evaluation.statistics import paired_difference
from lesionseg.records import Verification


@dataclass(frozen=True)
class Check:
    passed: bool
    evidence: str


def verified(verification: Verification | None) -> Check:
    if not verification:
        return Check(False, "Its export was never compared with the trained network.")
    return Check(
        True,
        f"Its export matched the trained network on {verification.images} images, to "
        f"{verification.largest_difference:.1e}.",
    )


def clears_floor(jaccards: Sequence[float], config: PromoteConfig) -> Check:
    if not jaccards:
        return Check(False, "It was trained on all of its validation images.")
    mean = fmean(jaccards)
    return Check(
        mean >= config.floor,
        f"Its Jaccard on {len(jaccards)} validation images is {mean:.4f}, and the floor is "
        f"{config.floor:g}.",
    )


def enough_images(count: int, of: int, config: PromoteConfig) -> Check:
    return Check(
        count >= config.min_images,
        f"Neither model was trained on {count} of its {of} validation images, and a comparison "
        f"needs {config.min_images}.",
    )


def no_worse(
    challenger: Sequence[float], champion: Sequence[float], config: PromoteConfig
) -> Check:
    difference = paired_difference(challenger, champion)
    return Check(
        difference.low >= -config.margin,
        f"On those it scores {fmean(challenger):.4f}, and the champion {fmean(champion):.4f}. The "
        f"difference's 95% interval is {difference.low:+.4f} to {difference.high:+.4f}, and may "
        f"reach down to {-config.margin:g}.",
    )
