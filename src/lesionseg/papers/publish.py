"""Every table and the learning curves as one Markdown page, with no photographs."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from lesionseg import __version__
from lesionseg.errors import UserError
from lesionseg.papers import cells
from lesionseg.papers.curves import curves
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import FOLDER, Plan
from lesionseg.papers.results import result_of
from lesionseg.papers.tables import build_table
from lesionseg.reporting.tables import as_markdown
from lesionseg.system.files import staged_file
from lesionseg.system.terminal import say

_MARK = "<!-- Written by `lesionseg papers publish`, which replaces it. -->"
_INTRODUCTION = """# The papers' tables

These are the tables of Res-CDD-Net (Song, Luo and Shi, Electronics 11(17), 2672, 2022) and MSFA-Net
(Li et al., Computational Intelligence and Neuroscience 2022, 8390997), measured again by lesionseg
{version}{commits}. The budget is `{budget}`, and each caption names its data and settings.{warning}

This command trains the networks and rebuilds the page, once `{folder}/params.yaml` gives the
sources of the data that the captions name:

```sh
lesionseg papers run --budget {budget} --publish {page}
```

A cell has our measurement, then in small type its 95% interval and the paper's figure, if there is
one. The best of our measurements in a column is in bold. IoU is another name for the Jaccard
index. A score "without leaks" leaves out the test images that also appear in training or
validation.

"Difference" is the mean difference in Jaccard from the reference row, and p comes from a paired
test over the images. "More than noise" means p < 0.05: these two trained models differ on such
images, though another pair of trainings might not.
"""
_CREDIT = """## Credit

The ISIC images and masks are the work of the International Skin Imaging
Collaboration's contributors (Gutman et al. 2016; Codella et al. 2018), and PH2 is by Mendonça et
al. (2013). This is research software and not a medical device.
"""


def read_page(plan: Plan, page: Path, tables: Sequence[str]) -> str:
    """The page's text, if only some `tables` of it are to be replaced."""
    if page.suffix != ".md":
        raise UserError(f"{page} is not a Markdown file. Give a name such as docs/tables.md.")
    if not page.exists():
        return ""
    if not page.read_bytes().startswith(_MARK.encode()):
        raise UserError(f"{page} exists, and this command did not write it. Choose another name.")
    text = page.read_text(encoding="utf-8") if tables else ""
    if text and f"The budget is `{shlex.quote(plan.settings.budget)}`" not in text:
        raise UserError(
            f"{page} holds tables of another budget than '{plan.settings.budget}'. Give that "
            "--budget, choose another page, or name no table to replace them all."
        )
    return text


def _anchor(title: str) -> str:
    """As GitHub names a heading."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def _title(section: str) -> str:
    return section.partition("\n")[0].removeprefix("## ")


def _merged(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Each new section takes the place of the old one with its title, or else goes last."""
    sections, titles = list(old), [*map(_title, old)]
    for section in new:
        if titles.count(title := _title(section)) > 1:
            raise UserError(
                f"The page has several tables called '{title}'. Give each its own title, and "
                "name no table to replace them all."
            )
        if title in titles:
            sections[titles.index(title)] = section
            titles[titles.index(title)] = ""  # it is replaced only once
        else:
            sections.append(section)
    return sections


def publish(plan: Plan, folders: Folders, page: Path, tables: Sequence[str] = ()) -> None:
    """With `tables`, the rest of an existing page stays, since another study may have made it.

    The pictures go into a folder of the page's name, beside it.
    """
    opening, *kept = re.split(r"\n(?=## )", read_page(plan, page, tables))
    rows = plan.needed(tables or plan.tables)
    results = [found for row in rows if (found := result_of(plan, folders, row))]
    if rows and not results:
        raise UserError(
            f"No row has run at the budget '{plan.settings.budget}' with these settings. Give the "
            "--budget that you ran, or run `lesionseg papers run` first."
        )
    commits = {t.git_commit[:7] for r in results for t in r.scored.trainings if t.git_commit}
    if earlier := re.search(r"\(trained at commits? (.*?)\)", opening):
        commits.update(earlier[1].split(" and "))
    noun = "commits" if len(commits) > 1 else "commit"
    introduction = _INTRODUCTION.format(
        version=__version__,
        commits=f" (trained at {noun} {' and '.join(sorted(commits))})" if commits else "",
        budget=shlex.quote(plan.settings.budget),
        warning=f" **{cells.GENERATED}**" if plan.budget.generated else "",
        folder=FOLDER.as_posix(),
        page=shlex.quote(page.name if page.is_absolute() else page.as_posix()),
    )
    made = [
        build_table(plan, folders, name).for_print().markdown(heading="## ")
        for name in tables or plan.tables
    ]
    for curve in curves(plan, folders, rows):
        picture = f"{page.stem}/curves-{curve.dataset}.png"
        with staged_file(page.parent / picture) as partial:
            partial.write_bytes(curve.png)
        lines = f"## {as_markdown(curve.title)}", f"![Dice and Jaccard by epoch](<{picture}>)"
        made.append("\n\n".join([*lines, as_markdown(curve.caption)]) + "\n")
    sections = _merged(kept[:-1], made)  # the last is the credit
    contents = "".join(f"- [{title}](#{_anchor(title)})\n" for title in map(_title, sections))
    parts = [_MARK, introduction, contents, *sections, _CREDIT]
    with staged_file(page) as partial:
        partial.write_text("\n".join(parts), encoding="utf-8")
    say(f"Wrote {page}")
