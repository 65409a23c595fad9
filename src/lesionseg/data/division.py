"""Dividing a study's dataset into splits, and into folds for cross-validation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from lesionseg.data import memory
from lesionseg.data.groups import Stated
from lesionseg.data.reading import Labelled
from lesionseg.data.splits import Member, assign, families, hold_out, lot
from lesionseg.errors import UserError
from lesionseg.study import Study
from lesionseg.system.files import exclusive

Links = Sequence[tuple[int, int]]

_USUAL_FOLDS = 5
_FEW_IMAGES = 200  # outside the test split. Below this, one validation split says too little.


@dataclass(frozen=True)
class Rules:
    shares: Mapping[str, float]
    seed: int
    resplit: bool = False  # whether the splits that the dataset states are set aside
    hold_out: float = 0
    folds: int | None = 0  # None leaves it to the number of images


@dataclass(frozen=True)
class Division:
    splits: list[str]
    fold: list[int | None]  # None in the test split, and everywhere without cross-validation
    folds: int
    remembered: int  # how many images kept a split that was drawn in an earlier run


def members_of(dataset: Labelled) -> list[Member]:
    return [
        Member(pair.id, row["signature"], pair.group, pair.split)
        for pair, row in zip(dataset.pairs, dataset.store.rows, strict=True)
    ]


def images_to_test(dataset: Labelled, duplicates: Links, seed: int) -> set[int]:
    """What a further test set holds: a public dataset's test split, or all of one's own."""
    role, members = dataset.role, members_of(dataset)
    if role.is_resplit:
        splits = assign(_unsplit(members), duplicates, role.shares, seed)
        return {at for at, split in enumerate(splits) if split == "test"}
    # Without a published split, there is no part that others train on.
    everything = role.dataset.is_own or not any(member.given for member in members)
    return {at for at, member in enumerate(members) if everything or member.given == "test"}


def divide(
    members: Sequence[Member], duplicates: Links, rules: Rules, study: Study | None = None
) -> Division:
    """With a study, its split file is followed and brought up to date."""
    if study is None:
        members = _unsplit(members) if rules.resplit else members
        splits = assign(members, duplicates, rules.shares, rules.seed)
    else:
        members, splits = _assign_and_remember(members, duplicates, rules, study)
    if rules.hold_out:
        splits = hold_out(members, duplicates, splits, rules.hold_out, rules.seed)
    if set(splits) != {"test"} and not {"train", "val"} <= set(splits):
        found = ", ".join(f"{count} {split}" for split, count in Counter(splits).items())
        raise UserError(
            f"{len(members)} images cannot fill a training and a validation set without parting a "
            f"patient or the copies of a photograph (found: {found}). Add images."
        )
    fold = _draw_folds(members, duplicates, splits, rules)
    remembered = sum(bool(member.remembered and not member.given) for member in members)
    return Division(splits, fold, len(set(fold) - {None}), remembered)


def explain(stated: Stated, division: Division, rules: Rules) -> str:
    """How many groups there are, and where they and the splits came from."""
    groups = Counter(pair.group for pair in stated.pairs)
    alone = groups.pop(None, 0)
    if groups:
        lines = [f"Groups: {len(groups)}, from {' and '.join(stated.groups_from)}."]
        lines[0] += f" {alone} of the images are in none." if alone else ""
    else:
        lines = [f"Groups: 0. No patients are named, so each of the {alone} images stands alone."]

    given = [] if rules.resplit else [pair.split for pair in stated.pairs if pair.split]
    origins = {
        f"from {' and '.join(stated.splits_from)}": len(given),
        "remembered in splits/": division.remembered,
        f"drawn with seed {rules.seed}": len(stated.pairs) - len(given) - division.remembered,
    }
    lines.append(f"Splits: {', '.join(f'{n} {origin}' for origin, n in origins.items() if n)}.")
    if "train" in given and "val" not in given:
        lines[-1] += f" Validation images were drawn from training with seed {rules.seed}."
    if "test" not in division.splits:
        lines[-1] += " There is no test split."
    if division.folds:
        pooled = sum(fold is not None for fold in division.fold)
        lines.append(f"Folds: {division.folds}, of the {pooled} training and validation images.")
    return "\n".join(lines)


def _unsplit(members: Sequence[Member]) -> list[Member]:
    return [replace(member, given=None) for member in members]


def _assign_and_remember(
    members: Sequence[Member], duplicates: Links, rules: Rules, study: Study
) -> tuple[list[Member], list[str]]:
    file = study.splits_file(rules.seed)
    memory.remove_names(replace(study, dataset=""))
    with exclusive(file, wait=True):
        members = memory.recall(members, study, rules.seed, resplit=rules.resplit)
        members = _unsplit(members) if rules.resplit else members
        try:
            splits = assign(members, duplicates, rules.shares, rules.seed)
        except UserError as error:
            if any(member.remembered for member in members):
                raise UserError(
                    f"{error}\nTo draw all the splits afresh, delete {file}. If these groups are "
                    "not patients, set `data.columns: {group: none}`."
                ) from None
            raise
        if "val" not in splits:  # the remembered validation images have all gone
            splits = hold_out(members, duplicates, splits, rules.shares["val"], rules.seed)
        # A dataset that cannot be trained on yet must not pin its few images for ever.
        if {"train", "val"} <= set(splits):
            memory.remember(members, splits, study, rules.seed)
    return members, splits


def _draw_folds(
    members: Sequence[Member], duplicates: Links, splits: Sequence[str], rules: Rules
) -> list[int | None]:
    fold: list[int | None] = [None] * len(members)
    pooled = [
        inside
        for family in families(members, duplicates)
        if (inside := [at for at in family if splits[at] != "test"])
    ]
    count = rules.folds
    if count is None:
        few = sum(map(len, pooled)) < _FEW_IMAGES
        stated = any(member.given == "val" for member in members)
        count = min(_USUAL_FOLDS, len(pooled)) if few and not stated else 0
    elif count > len(pooled) > 0:
        raise UserError(
            f"data.folds: {count} folds need as many patients or separate photographs outside the "
            f"test split, and there are {len(pooled)}. Add images, or set it to "
            f"{len(pooled) if len(pooled) > 1 else 0}."
        )
    if count > 1:
        # The largest first, each into the emptiest fold, leaves the small ones to even them out.
        pooled.sort(key=lambda family: (-len(family), lot(members[family[0]], rules.seed)))
        sizes = [0] * count
        for family in pooled:
            emptiest = sizes.index(min(sizes))
            sizes[emptiest] += len(family)
            for at in family:
                fold[at] = emptiest
    return fold
