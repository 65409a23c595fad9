"""Seeded splits that keep patients and duplicates whole, and that later images do not disturb."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lesionseg.data.duplicates import connected, find_duplicates
from lesionseg.errors import Problems, UserError
from lesionseg.system.files import exclusive, read_json, write_json


@dataclass(frozen=True)
class Member:
    id: str
    signature: str
    group: str | None = None
    given: str | None = None  # by the dataset's publisher or owner
    remembered: str | None = None


def assign(
    members: Sequence[Member],
    duplicates: Iterable[tuple[int, int]],
    shares: Mapping[str, float],
    seed: int,
) -> list[str]:
    """Each member's split. Given splits stand, but a missing `val` is taken from `train`."""
    patients = defaultdict(list)
    for position, member in enumerate(members):
        if member.group is not None:
            patients[member.group].append(position)
    problems = [
        f"the group '{group}' is in more than one split: {_places(given)}. Keep a group in one."
        for group, positions in patients.items()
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
    links = [
        *duplicates,
        *((positions[0], p) for positions in patients.values() for p in positions),
    ]
    for family in connected(len(members), links):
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
    undecided.sort(
        key=lambda item: hashlib.sha256(f"{seed} {members[item[0][0]].id!a}".encode()).digest()
    )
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
        [replace(members[position], given="train") for position in training],
        [(places[a], places[b]) for a, b in duplicates if a in places and b in places],
        {"val": share},
        seed,
    )
    return [drawn[places[at]] if at in places else split for at, split in enumerate(splits)]


def _places(examples: Mapping[str | None, str]) -> str:
    return " and ".join(f"{name} is in {split}" for split, name in examples.items())


def assign_and_remember(
    members: Sequence[Member],
    duplicates: Iterable[tuple[int, int]],
    shares: Mapping[str, float],
    seed: int,
    file: Path,
) -> list[str]:
    """Like `assign`, but an image that `file` knows, by content or else by id, keeps its split."""
    with exclusive(file, wait=True):
        rows = read_json(file) if file.exists() else []
        recalled = _recall(members, rows)
        try:
            splits = assign(recalled, duplicates, shares, seed)
        except UserError as error:
            if rows:
                raise UserError(f"{error}\nTo draw all the splits afresh, delete {file}.") from None
            raise
        # A dataset that cannot be trained on yet must not pin its few images for ever.
        if {"train", "val"} <= set(splits):
            current = [
                {"id": member.id, "split": split, "signature": member.signature}
                for member, split in zip(members, splits, strict=True)
            ]
            present = {member.signature for member in members}
            write_json(file, [row for row in rows if row["signature"] not in present] + current)
    return splits


def _recall(members: Sequence[Member], rows: list[dict[str, str]]) -> list[Member]:
    by_signature = {row["signature"]: row["split"] for row in rows}
    by_id = {row["id"]: row["split"] for row in rows}
    known = [by_signature.get(member.signature) or by_id.get(member.id) for member in members]
    # An image may have been both renamed and saved again. Copies still here link by themselves.
    present = {member.signature for member in members}
    gone = [row for row in rows if row["signature"] not in present]
    new = [position for position, split in enumerate(known) if split is None]
    for at, old in sorted(find_duplicates([vars(members[position]) for position in new], gone)):
        known[new[at]] = gone[old]["split"]
    return [replace(member, remembered=split) for member, split in zip(members, known, strict=True)]
