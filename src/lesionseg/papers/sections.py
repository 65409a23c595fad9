"""The sections of a published page, which several studies may fill."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from lesionseg.errors import UserError
from lesionseg.papers.cells import NOT_RUN, UNAVAILABLE

_NAME = re.compile(r"^<!-- (table|figure): (\S+) -->", re.MULTILINE)
_ROW = re.compile(r"^\| .*", re.MULTILINE)
_GAP = re.compile(rf"\| (?:{NOT_RUN}|{UNAVAILABLE})(?=<br>| \|)")

Name = tuple[str, str]  # "table" or "figure", and its key


def named(section: str, name: Name) -> str:
    """A comment under the heading identifies a section, since titles change and repeat."""
    return section.replace("\n", "\n<!-- {}: {} -->\n".format(*name), 1)


def name_of(section: str) -> Name | None:
    """None for a section that a user added."""
    found = _NAME.search(section)
    return (found[1], found[2]) if found else None


def merged(old: Sequence[str], new: Mapping[Name, str], budget: str) -> list[str]:
    """Each new section takes the place of the old one with its name, or else goes last."""
    sections, waiting = [], {name: named(section, name) for name, section in new.items()}
    for section in old:
        if (name := name_of(section)) and name in waiting:
            if lost := ", ".join(dict.fromkeys(_lost_rows(section, waiting[name]))):
                raise UserError(
                    f"The page's {name[1]} has results that this study lacks, for {lost}. Run "
                    f"`lesionseg papers run {name[1]} --budget {budget}` with those rows, name "
                    "only other tables, or give yours another name. To give those results up, "
                    "delete that table's section from the page."
                )
            section = waiting.pop(name)
        sections.append(section)
    return [*sections, *waiting.values()]


def _lost_rows(old: str, new: str) -> Iterator[str]:
    """Labels can repeat, so a row is known by all its cells before the first gap."""
    before, after = (_ROW.findall(section.replace("**", "")) for section in (old, new))
    for row in after:
        start, *gaps = _GAP.split(row)
        if any(one.startswith(start) and len(_GAP.findall(one)) < len(gaps) for one in before):
            yield _label(row)
    if len(after) < len(before):  # otherwise a row has only been renamed
        measured = Counter(_label(row) for row in before if not _GAP.search(row))
        yield from measured - Counter(map(_label, after))


def _label(row: str) -> str:
    return re.sub(r"\\(.)", r"\1", re.split(r" \||<br>", row.removeprefix("| "))[0]).strip()


def contents(sections: Sequence[str]) -> str:
    """With anchors as GitHub makes them."""
    lines, seen = [], Counter[str]()
    for section in sections:
        title = section.partition("\n")[0].removeprefix("## ").strip()
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        lines.append(f"- [{title}](#{anchor}{f'-{seen[anchor]}' if seen[anchor] else ''})\n")
        seen[anchor] += 1
    return "".join(lines)
