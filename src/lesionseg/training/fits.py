"""The networks that one training fits: each member of an ensemble, for each fold and to ship."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from lesionseg.data.store import Store
from lesionseg.data.subset import fold_count, of_fold, without_fold
from lesionseg.records import Epoch
from lesionseg.training.loop import Outcome


@dataclass(frozen=True)
class Fit:
    member: int
    fold: int | None  # the one that it holds out, or None for the model that ships
    train: Store
    val: Store | None
    title: str


def plan_fits(training: Store, validation: Store, members: int) -> Iterator[Fit]:
    """With folds, the model that ships comes last, and learns from every image."""
    folds, pool = fold_count(training), (training, validation)
    for fold in (*range(folds), None):
        train, val, stage = training, validation, ""
        if fold is not None:
            train, val = without_fold(pool, fold), of_fold(pool, fold)
            stage = f"Fold {fold + 1} of {folds}, holding out {len(val)} images. "
        elif folds:
            train = without_fold(pool, None)
            stage = f"The final model, on all {len(train)} images. "
        for member in range(members):
            title = stage + f"Member {member + 1} of {members}." * (members > 1)
            has_val = len(val) and (fold is not None or not folds)
            yield Fit(member, fold, train, val if has_val else None, title.strip())


def joined_history(fits: Sequence[Fit], outcomes: Sequence[Outcome]) -> list[Epoch]:
    """The epochs of the model that ships, numbered on from one member to the next.

    With folds it has no validation images, so its curve takes the folds' scores at each epoch.
    """
    done = list(zip(fits, outcomes, strict=False))
    rows: list[Epoch] = []
    for fit, outcome in done:
        if fit.fold is not None:
            continue
        held_out = [
            (len(other.val), result.history)
            for other, result in done
            if other.fold is not None and other.val and other.member == fit.member
        ]
        for at, row in enumerate(outcome.history):
            scores = {
                name: fmean([past[at][name] for _, past in held_out], [n for n, _ in held_out])
                for name in ("val_dice", "val_jaccard")
                if held_out
            }
            rows.append(row | scores | {"epoch": len(rows) + 1})
    return rows
