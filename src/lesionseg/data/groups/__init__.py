"""The patients and splits that a dataset's own files state.

Whatever is clear is used. Whatever could be a group or a split is asked about, because passing it
over would let a patient into two splits without a word.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from lesionseg.data.config import DatasetRole
from lesionseg.data.duplicates import connected
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.groups.clues import Clue, Says, Values, are_many_and_small, crosses, identity
from lesionseg.data.groups.paths import folders_beside_splits, path_clues
from lesionseg.data.groups.tables import Tables, read_clues
from lesionseg.data.pairs import Pair
from lesionseg.data.words import joined, split_named
from lesionseg.errors import UserError, unknown


@dataclass(frozen=True)
class Stated:
    pairs: list[Pair]  # with their groups and splits
    files: set[PurePosixPath] = field(default_factory=set)  # the tables and lists that were read
    groups_from: list[str] = field(default_factory=list)
    splits_from: list[str] = field(default_factory=list)


def with_stated(
    role: DatasetRole, pairs: Sequence[Pair], entries: Sequence[Entry], problems: list[str]
) -> Stated:
    """A question for the user is added to `problems`."""
    if role.dataset.parts or not pairs:
        origin = ["the dataset's publisher"]
        return Stated(list(pairs), set(), origin, origin)
    if role.label and role.dataset.is_own and not role.is_resplit:
        return Stated(list(pairs))  # all of it is tested

    in_paths = list(path_clues(pairs))
    tables = read_clues(pairs, entries, in_paths)
    clues = [clue for clue in (*tables.clues, *in_paths) if clue.counts]
    for_splits = _chosen(role, "split", clues)
    if for_splits is None:
        for_splits = [clue for clue in clues if clue.says is Says.SPLIT]
        for_splits = [clue for clue in for_splits if clue.overrules] or for_splits
        if [clue.name for clue in for_splits] == ["folders"] and not role.is_resplit:
            problems += [
                f"{folder}: a folder that names no split, beside others that do. Rename it train, "
                f"val or test, or set `{role.key}.columns: {{split: folders}}` to have its images "
                "drawn into the splits."
                for folder in folders_beside_splits(pairs)
            ]
    # Splits that are set aside are still read, so that the split file can tell them from its own.
    splits = _splits(role, pairs, for_splits, tables, [] if role.is_resplit else problems)
    in_use = [None] * len(pairs) if role.is_resplit else splits

    for_groups = _chosen(role, "group", clues)
    if for_groups is None:
        for_groups = _group_clues(role, clues, in_use)
    else:
        for_groups += [clue for clue in clues if clue.says is Says.COPIES and for_groups]
    problems += [fault for clue in for_groups for fault in tables.faults[clue.name]]
    groups = _united(for_groups, len(pairs))

    others = [clue for clue in clues if clue.name not in {used.name for used in for_groups}]
    problems += _questions(role, others, for_groups, groups, splits, tables)
    return Stated(
        [replace(p, split=s, group=g) for p, s, g in zip(pairs, splits, groups, strict=True)],
        tables.files,
        [clue.origin for clue in for_groups],
        [clue.origin for clue in for_splits],
    )


def _chosen(role: DatasetRole, kind: str, clues: list[Clue]) -> list[Clue] | None:
    """What data.columns names, or None if it leaves this kind to the files."""
    if not (name := role.config.columns.get(kind)):
        return None
    if kind == "group" and joined(name) in ("folder", "folders"):
        is_heading = any(clue.name == name and clue.says is not Says.SPLIT for clue in clues)
        name = name if is_heading else "folder 1"
    named = [clue for clue in clues if clue.name == name]
    named = named or [clue for clue in clues if joined(clue.name) == joined(name)]
    if not named and name.lower() != "none":
        mistake = unknown("column", name, dict.fromkeys(clue.name for clue in clues))
        raise UserError(f"{role.key}.columns.{kind}: {mistake} With none, there is no {kind}.")
    return sorted(named, key=lambda clue: (clue.says is Says.SPLIT) != (kind == "split"))[:1]


def _splits(
    role: DatasetRole, pairs: Sequence[Pair], clues: list[Clue], tables: Tables, problems: list[str]
) -> list[str | None]:
    stated: list[dict[str, Clue]] = [{} for _ in pairs]
    for clue in clues:
        meanings = {value: split_named(value) for value in clue.counts}
        faults = tables.faults[clue.name] + [
            f"{clue.origin}: {unknown('split', value, ('train', 'val', 'test'))}"
            for value, split in meanings.items()
            if split is None
        ]
        way_out = f"To use none of these splits, set `{role.key}.columns: {{split: none}}`."
        problems += [f"{fault} {way_out}" for fault in faults]
        for found, value in zip(stated, clue.values, strict=True):
            if value and (split := meanings[value]):
                found.setdefault(split, clue)

    splits: list[str | None] = []
    for pair, found in zip(pairs, stated, strict=True):
        if found.keys() == {"train", "val"}:  # validation is often taken from a training folder
            del found["train"]
        if len(found) > 1:
            both = " and ".join(f"{split} by {clue.origin}" for split, clue in found.items())
            problems.append(
                f"{pair.image.path}: it has two splits ({both}). Say which counts, as in "
                f"`{role.key}.columns: {{split: {next(iter(found.values())).name}}}`."
            )
        splits.append(next(iter(found), None))
    # Where a list or a flag picks out the test images, no other belongs with them.
    if "test" in splits and "train" not in splits and any(clue.is_complete for clue in clues):
        splits = [split or "train" for split in splits]
    return splits


def _group_clues(role: DatasetRole, clues: list[Clue], splits: Values) -> list[Clue]:
    def of(says: Says) -> list[Clue]:
        return [clue for clue in clues if clue.says is says]

    people = of(Says.PATIENT)
    named_group = [clue for clue in people if joined(clue.name).startswith("group")]
    patients = _united([clue for clue in people if clue not in named_group], len(splits))
    for clue in named_group:  # a family, or else an arm of a trial
        if crosses(clue.values, patients):
            other = next(other for other in people if other is not clue)
            raise UserError(
                f"{clue.origin}: '{clue.name}' and '{other.name}' could each be the group. Say "
                f"which, as in `{role.key}.columns: {{group: {other.name}}}`."
            )
    patients = _united(people, len(splits))
    # Each patient may have a lesion 1.
    sure = people + [clue for clue in of(Says.CASE) if not crosses(clue.values, patients)]
    sure += of(Says.COPIES)

    chosen = list(sure)
    for clue in of(Says.LIKELY_GROUP):
        unclaimed = [None if p else value for p, value in zip(patients, clue.values, strict=True)]
        guess = replace(clue, values=unclaimed)
        groups = _united([*chosen, guess], len(splits))
        is_safe = are_many_and_small(groups) and not crosses(groups, splits)
        if is_safe and _parts(guess.values, _united(chosen, len(splits))):
            chosen.append(guess)
    return chosen


def _parts(values: Values, groups: Values) -> bool:
    """Whether two images that share a value could go to different splits."""
    return crosses(values, [group or f"\0{at}" for at, group in enumerate(groups)])


def _united(clues: Sequence[Clue], count: int) -> list[str | None]:
    """Groups in which every clue's own are whole, each under the name that the first gives it."""
    if not clues:
        return [None] * count
    together = defaultdict(list)
    for clue in clues:
        identities = {value: identity(value) for value in clue.counts}
        for position, value in enumerate(clue.values):
            if value:
                together[clue.name, identities[value]].append(position)
    groups: list[str | None] = [None] * count
    links = [(same[0], at) for same in together.values() for at in same[1:]]
    for group in connected(count, links):
        label = next((clue.values[at] for clue in clues for at in group if clue.values[at]), None)
        for position in group:
            groups[position] = label
    return groups


def _questions(
    role: DatasetRole,
    clues: list[Clue],
    for_groups: list[Clue],
    groups: Values,
    splits: Values,
    tables: Tables,
) -> list[str]:
    settled = [kind for kind, name in role.config.columns.items() if name]
    asks_group = "group" not in settled and not any(c.says is Says.PATIENT for c in for_groups)
    asks_split = "split" not in settled and not role.is_resplit and not all(splits)
    questions = [
        f"{statement}, or set `{role.key}.columns: {{{kind}: none}}` if it has no {kind}s to give."
        for kind, asks in (("group", asks_group and not for_groups), ("split", asks_split))
        for statement in tables.unplaced[kind]
        if asks
    ]
    for clue in clues:
        is_open = clue.says in (Says.LIKELY_GROUP, Says.UNCLEAR, Says.DIVISION)
        kinds = []
        if is_open and asks_group and _may_be_group(clue, groups):
            kinds.append("group")
        if is_open and asks_split and _may_be_split(clue, groups, splits):
            kinds.append("split")
        if kinds:
            answers = {
                "group": f"set `{role.key}.columns: {{group: {clue.name}}}`",
                "split": "rename its parts train, val and test",
            }
            # Saying no must not set aside the groups that were found.
            found = {"group": for_groups[0].name} if for_groups else {}
            neither = ", ".join(f"{kind}: {found.get(kind, 'none')}" for kind in kinds)
            meanings = {"group": "say which patient an image is of", "split": "be a split"}
            questions.append(
                f"{clue.origin} ({clue.examples()}) could "
                f"{', or '.join(meanings[kind] for kind in kinds)}. If so, "
                f"{', or '.join(answers[kind] for kind in kinds)}. If not, set "
                f"`{role.key}.columns: {{{neither}}}`."
            )
    return questions


def _may_be_group(clue: Clue, groups: Values) -> bool:
    if len(clue.counts) < 4 and crosses(groups, clue.values):
        return False
    # Two large folders, such as new/ and old/, are not two patients.
    if clue.origin == "the folders" and len(clue.counts) == 2 and clue.counts.total() > 15:
        return False
    return _parts(clue.values, groups)


def _may_be_split(clue: Clue, groups: Values, splits: Values) -> bool:
    """A split has two or three parts, of which one is the largest by far, and parts no patient."""
    if all(split for split, value in zip(splits, clue.values, strict=True) if value):
        return False
    if clue.says is Says.DIVISION:
        return True
    is_lopsided = max(clue.counts.values()) > 0.55 * clue.counts.total()
    return len(clue.counts) <= 3 and is_lopsided and not crosses(groups, clue.values)
