"""Many problems with a dataset's files, told in a few lines."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from lesionseg.errors import Problems

FULL_LIST = "problems.txt"
_EXAMPLES, _MOST_CAUSES = 3, 12
_PARTICULARS = re.compile(r"\(.*\)|'[^']*'|\d+")
_FIX = re.compile(r"(?<=[.?]) (?=[A-Z])")


class FileProblems(Problems):
    """Problems of the form 'FILE: cause (particulars). Fix.', grouped by their cause.

    If any is left unsaid, all are written to `full_list`, or else to a temporary file.
    """

    def __init__(self, where: str, problems: Iterable[str], full_list: Path | None = None) -> None:
        super().__init__(where, problems)
        causes = defaultdict(list)
        for problem in self.problems:
            causes[_PARTICULARS.sub("", problem.partition(": ")[2] or problem)].append(problem)
        groups = sorted(causes.values(), key=len, reverse=True)
        count = len(self.problems)
        lines = [f"{count:,} problem{'s' * (count != 1)} in {where}:"]
        for group in groups[:_MOST_CAUSES]:
            lines += _told(group)
        if len(groups) > _MOST_CAUSES or any(len(group) > _EXAMPLES for group in groups):
            lines.append(f"The full list is in {_written(self.problems, full_list)}")
        self.args = ("\n".join(lines),)


def _told(group: list[str]) -> list[str]:
    if len(group) == 1:
        return [f"  - {group[0]}"]
    examples, fix = [], ""
    for problem in group[:_EXAMPLES]:
        file, colon, rest = problem.partition(": ")
        cause, *advice = _FIX.split(rest, maxsplit=1)
        examples.append(f"      {file}{colon}{cause}")
        fix = "".join(advice)
    heading = f"  - {len(group):,} files{', such as' * (len(group) > _EXAMPLES)}:"
    return [heading, *examples, *([f"    {fix}"] if fix else [])]


def _written(problems: list[str], path: Path | None) -> Path:
    path = path or Path(tempfile.mkdtemp(prefix="lesionseg-"), FULL_LIST)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*problems, ""]), "utf-8", "backslashreplace")
    return path
