"""The split file, by which an image keeps its split when others come and go.

The file goes into git, so it knows an image only by its signature. The names of the last run's
images stay in the study's own state, where they recognise a photograph that has been retouched.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from lesionseg.data.duplicates import find_duplicates
from lesionseg.data.splits import Member
from lesionseg.errors import UserError
from lesionseg.study import Study
from lesionseg.system.files import exclusive, read_json, write_json


class _Row(BaseModel):
    signature: Annotated[str, Field(pattern="^[0-9a-f]{256}$")]
    split: Literal["train", "val", "test"]
    # Whether the dataset gave the split, so that `split: random` can set it aside.
    stated: bool | None = None  # 0.1.0 did not say
    id: str | None = Field(default=None, exclude=True)  # only 0.1.0 wrote it


def recall(members: Sequence[Member], study: Study, seed: int, *, resplit: bool) -> list[Member]:
    """The members, each with its earlier split if that is known. Call `remove_names` first."""
    rows = _read(study.splits_file(seed))
    if study.dataset:  # a row of its table may start from the study's own model
        rows = _read(replace(study, dataset="").splits_file(seed)) + rows
    if resplit:
        copied = _follows_stated_splits(members, rows)
        rows = [row for row in rows if not (copied if row.stated is None else row.stated)]
    # An image may have both a stated and a drawn row. The kind that is in use goes last, and wins.
    stated = {member.signature for member in members if member.given and not resplit}
    rows.sort(key=lambda row: bool(row.stated) == (row.signature in stated))
    by_signature = {row.signature: row.split for row in rows}
    known = [by_signature.get(member.signature) for member in members]

    # An image may have been saved again. Copies that are still here link by themselves.
    present = {member.signature for member in members}
    gone = [row for row in rows if row.signature not in present]
    new = [at for at, split in enumerate(known) if split is None]
    for at, old in sorted(
        find_duplicates(
            [{"id": "", "signature": members[at].signature} for at in new],
            [{"id": "", "signature": row.signature} for row in gone],
        )
    ):
        known[new[at]] = gone[old].split

    # Any dataset may have an IMG_0001, so names count only where most still fit their pictures.
    names = _read_names(study)
    by_name = {names[row.signature]: row for row in rows if row.signature in names}
    namesakes = [at for at, member in enumerate(members) if member.id in by_name]
    changed = [at for at in namesakes if known[at] is None]
    if 2 * len(changed) < len(namesakes):
        for at in changed:
            if (row := by_name[members[at].id]).signature not in present:
                known[at] = row.split
    return [replace(member, remembered=split) for member, split in zip(members, known, strict=True)]


def remember(members: Sequence[Member], splits: Sequence[str], study: Study, seed: int) -> None:
    """Images that have left keep their rows, in case they return. Hold the file's lock."""
    file = study.splits_file(seed)
    current = [
        _Row(signature=member.signature, split=split, stated=member.given is not None)  # type: ignore[arg-type]
        for member, split in zip(members, splits, strict=True)
    ]
    replaced = {(row.signature, stated) for row in current for stated in (row.stated, None)}
    kept = [row for row in _read(file) if (row.signature, row.stated) not in replaced]
    _write(file, kept + sorted(current, key=lambda row: row.signature))
    write_json(study.names_file, {member.signature: member.id for member in members})


def remove_names(study: Study) -> list[Path]:
    """Rewrite the split files that 0.1.0 left with names in them, and list those."""
    rewritten = []
    for file in sorted(study.splits_file(0).parent.glob("seed-*.json")):
        with exclusive(file, wait=True):
            rows = _read(file)
            if names := {row.signature: row.id for row in rows if row.id}:
                write_json(study.names_file, _read_names(study) | names)
                _write(file, rows)
                rewritten.append(file)
    return rewritten


def _follows_stated_splits(members: Sequence[Member], rows: list[_Row]) -> bool:
    """Whether 0.1.0's rows repeat the dataset's own splits, with validation taken from training."""
    old = {row.signature: row.split for row in rows if row.stated is None}
    moves = {(m.given, old[m.signature]) for m in members if m.given and m.signature in old}
    return bool(moves) and all(a == b or (a, b) == ("train", "val") for a, b in moves)


def _read_names(study: Study) -> dict[str, str]:
    return read_json(file) if (file := study.names_file).exists() else {}


def _read(file: Path) -> list[_Row]:
    try:
        return TypeAdapter(list[_Row]).validate_python(read_json(file) if file.exists() else [])
    except ValidationError:
        raise UserError(
            f"{file} is damaged: it is not a list of signatures and splits. Restore it from git, "
            "or delete it to draw all the splits afresh."
        ) from None


def _write(file: Path, rows: list[_Row]) -> None:
    write_json(file, [row.model_dump(exclude_none=True) for row in rows])
