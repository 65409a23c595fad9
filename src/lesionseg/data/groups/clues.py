"""A column, a list or a level of folders, as a value for each image."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from lesionseg.data.words import words

Values = Sequence[str | None]  # one for each pair


class Says(Enum):
    PATIENT = auto()
    CASE = auto()  # a lesion or an examination, of which a patient may have several
    COPIES = auto()  # of one photograph
    LIKELY_GROUP = auto()  # nothing names it, but it looks like ids and keeping it whole is safe
    SPLIT = auto()
    DIVISION = auto()  # such as folds, with no word on which part is which
    UNCLEAR = auto()
    NOTHING = auto()  # such as a diagnosis, unless data.columns says otherwise


@dataclass(frozen=True)
class Clue:
    name: str  # what data.columns calls it
    origin: str  # what a message calls it
    says: Says
    values: Values
    overrules: bool = False  # whether other clues to the split give way without a question
    is_complete: bool = False  # whether an image that it leaves out is in none of its splits

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(value for value in self.values if value)

    def examples(self) -> str:
        shown = ", ".join(f"'{value}'" for value in list(self.counts)[:3])
        return f"{len(self.counts)} values, such as {shown}" if len(self.counts) > 3 else shown


def identity(label: str) -> tuple[str, ...]:
    """Equal for `P-007` and `p7`, or one patient would count as two."""
    found = words(label.lower().removesuffix(".0"))
    return tuple(word.lstrip("0") if word.isdigit() else word for word in found) or (label,)


def repeats(values: Values) -> bool:
    """Whether these tell some images apart, and hold others together."""
    given = [value for value in values if value]
    return 1 < len(set(given)) < len(given)


def are_many_and_small(values: Values) -> bool:
    """Patients are many, with few images each. Diagnoses, clinics and splits are the reverse."""
    given = [value for value in values if value]
    return repeats(given) and len(set(given)) >= max(4, len(given) ** 0.5)


def crosses(values: Values, others: Values) -> bool:
    """Whether two images that share a value differ in `others`."""
    seen = defaultdict(set)
    for value, other in zip(values, others, strict=True):
        if value and other:
            seen[value].add(other)
    return any(len(found) > 1 for found in seen.values())
