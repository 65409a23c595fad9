"""Seeded splits that keep patients and duplicates whole, and that later images do not disturb."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from lesionseg.data.duplicates import connected
from lesionseg.errors import Problems


@dataclass(frozen=True)
class Member:
    id: str
    signature: str
    group: str | None = None
    given: str | None = None  # by the dataset's publisher or owner
    remembered: str | None = None


def families(members: Sequence[Member], duplicates: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets of positions that must not be parted: one group, or one photograph."""
    kin = [(group[0], at) for group in _by_group(members).values() for at in group[1:]]
    return connected(len(members), [*duplicates, *kin])


def lot(member: Member, seed: int) -> bytes:
    """A seeded place in a queue, which no other image affects."""
    return hashlib.sha256(f"{seed} {member.id!a}".encode()).digest()


def _by_group(members: Sequence[Member]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for position, member in enumerate(members):
        if member.group is not None:
            groups[member.group].append(position)
    return groups


def assign(
    members: Sequence[Member],
    duplicates: Iterable[tuple[int, int]],
    shares: Mapping[str, float],
    seed: int,
) -> list[str]:
    """Each member's split. Given splits stand, but a missing `val` is taken from `train`."""
    problems = [
        f"the group '{group}' is in more than one split ({_places(given)}). Keep a group in one, "
        "set `data.split: random` to draw new splits, or `data.columns: {group: none}` if these "
        "are not one patient."
        for group, positions in _by_group(members).items()
        if len(given := {members[p].given: members[p].id for p in positions if members[p].given})
        > 1
    ]

    given_splits = {member.given for member in members}
    carve = "val" not in given_splits
    splits = [None if carve and member.given == "train" else member.given for member in members]
    pool = (
        sum(member.given != "test" for member in members) if "test" not in shares else len(members)
    )
    targets = {split: max(1, round(share * pool)) for split, share in shares.items()}

    undecided = []
    for family in families(members, duplicates):
        free = [position for position in family if splits[position] is None]
        # A given training image stays out of `test`, even beside its copy. The audit reports it.
        barred = "test" if any(members[position].given == "train" for position in free) else None
        pins = {splits[p] or members[p].remembered: members[p].id for p in family}
        pins = {split: name for split, name in pins.items() if split not in (None, barred)}
        if free and len(pins) > 1:
            newcomers = [members[p].id for p in free if not members[p].remembered]
            cause = (
                f"the new image {', '.join(newcomers)}" if newcomers else "a group or a duplicate"
            )
            problems.append(
                f"{cause} links two splits, as the same patient or photograph: {_places(pins)}. "
                "Remove one of these images, or give them all one split in a CSV."
            )
        elif pins:
            for position in free:
                splits[position] = next(iter(pins))
        else:
            undecided.append((free, [split for split in targets if split != barred]))
    if problems:
        raise Problems("the splits", problems)

    counts = Counter(splits)
    undecided.sort(key=lambda item: lot(members[item[0][0]], seed))
    chosen = []
    for family, allowed in undecided:
        chosen.append(next((s for s in allowed if counts[s] + len(family) <= targets[s]), "train"))
        counts[chosen[-1]] += len(family)
    for split in targets:  # when every family is too large for a split, it takes the smallest
        spare = [
            i
            for i, (_, allowed) in enumerate(undecided)
            if chosen[i] == "train" and split in allowed
        ]
        if not counts[split] and spare:
            smallest = min(spare, key=lambda i: len(undecided[i][0]))
            if counts["train"] > len(undecided[smallest][0]):
                chosen[smallest] = split
                counts["train"] -= len(undecided[smallest][0])
    for (family, _), split in zip(undecided, chosen, strict=True):
        for position in family:
            splits[position] = split
    return [str(split) for split in splits]


def hold_out(
    members: Sequence[Member],
    duplicates: Iterable[tuple[int, int]],
    splits: Sequence[str],
    share: float,
    seed: int,
) -> list[str]:
    """`splits`, with a share of the training images moved to validation."""
    training = [position for position, split in enumerate(splits) if split == "train"]
    places = {position: place for place, position in enumerate(training)}
    drawn = assign(
        [replace(members[at], given="train", remembered=None) for at in training],
        [(places[a], places[b]) for a, b in duplicates if a in places and b in places],
        {"val": share},
        seed,
    )
    return [drawn[places[at]] if at in places else split for at, split in enumerate(splits)]


def _places(examples: Mapping[str | None, str]) -> str:
    return " and ".join(f"{name} is in {split}" for split, name in examples.items())
