"""Mistakes that a user can fix, which the command line reports without a traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Its message names the file or key, what was found, and the fix."""


class Problems(UserError):
    """Many mistakes at once, so that one pass over the files can mend them all."""

    def __init__(self, where: str, problems: Iterable[str]) -> None:
        self.problems = sorted(set(problems))
        count = len(self.problems)
        heading = f"{count} problem{'s' * (count != 1)} in {where}:"
        super().__init__("\n  - ".join([heading, *self.problems]))


def unknown(kind: str, found: str, choices: Iterable[str]) -> str:
    """A message for a misspelt name, with the nearest real one."""
    choices = list(choices)
    close = difflib.get_close_matches(found.lower(), choices, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return f"unknown {kind} '{found}'.{hint} Choose from: {', '.join(choices)}."
