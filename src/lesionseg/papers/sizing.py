"""How much work a training is, before any data is at hand."""

import math

from lesionseg.papers.plan import Experiment, Plan

ASSUMED_IMAGES = 1000  # of one's own data, until it has been prepared


def expected_images(plan: Plan, dataset: str) -> int | None:
    """The size of the training split, by the published counts."""
    config = plan.data(dataset)
    if config is None or config.dataset.is_own:
        return None
    if config.dataset.is_generated:
        from lesionseg.data.datasets.demo import COUNTS

        return COUNTS["train"]
    role = config.roles[0]
    given = {} if role.is_resplit else {part.split: part.count for part in role.parts}
    pool = given.get("train") or sum(part.count for part in role.parts)
    taken = sum(share for split, share in role.shares.items() if split not in given)
    return round(pool * (1 - taken))


def steps_of(plan: Plan, row: Experiment, images: int | None = None) -> int:
    """Over all its seeds and members."""
    train = row.params.train
    images = images or expected_images(plan, row.trained_on) or ASSUMED_IMAGES
    per_epoch = max(1, math.ceil(train.min_epoch_size / images)) * images // train.batch_size
    return plan.settings.seeds * train.members * train.epochs * max(1, per_epoch)
