"""Every table and the learning curves as one Markdown page, with no photographs."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from lesionseg import __version__
from lesionseg.data.sheets import text_of
from lesionseg.errors import UserError
from lesionseg.papers import cells, sections
from lesionseg.papers.curves import curves
from lesionseg.papers.layouts import LAYOUTS
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import FOLDER, Plan
from lesionseg.papers.results import result_of
from lesionseg.papers.tables import build_table
from lesionseg.reporting.tables import as_markdown
from lesionseg.system.files import staged_file
from lesionseg.system.terminal import say

_MARK = "<!-- Written by `lesionseg papers publish`, which renews it. -->"
_RUN = "lesionseg papers run"
_OF_PAPERS = """# The papers' tables

These are the tables of Res-CDD-Net (Song, Luo and Shi, Electronics 11(17), 2672, 2022) and MSFA-Net
(Li et al., Computational Intelligence and Neuroscience 2022, 8390997), measured again"""
_OF_OWN = "# Tables\n\nThese tables were measured"
_INTRODUCTION = """{subject} by lesionseg
{version}{commits}. The budget is `{budget}`, and each caption names its data and settings.{warning}

This command trains the networks and rebuilds the page, once `{folder}/params.yaml` gives the
sources of the data that the captions name:

```sh
{run} --budget {budget} --publish {page}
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

Any ISIC images and masks used here are the work of the International Skin Imaging
Collaboration's contributors (Gutman et al. 2016; Codella et al. 2018), and PH2 is by Mendonça et
al. (2013). This is research software and not a medical device.
"""


def read_page(plan: Plan, page: Path) -> str:
    """Refuses a page that this study's tables cannot join."""
    if page.suffix != ".md":
        raise UserError(f"{page} is not a Markdown file. Give a name such as docs/tables.md.")
    if not page.exists():
        return ""
    text = text_of(page.read_bytes()).replace("\r\n", "\n")
    if not text.startswith(_MARK):
        raise UserError(f"{page} exists, and this command did not write it. Choose another name.")
    found = re.search(r"The budget is `(.*?)`", text)
    if not found:
        raise UserError(f"{page} no longer names its budget. Restore it, or choose another page.")
    if found[1] != shlex.quote(plan.settings.budget):
        raise UserError(
            f"{page} holds tables of another budget than '{plan.settings.budget}'. Add "
            f"--budget {found[1]}, or choose another page."
        )
    return text


def publish(plan: Plan, folders: Folders, page: Path, tables: Sequence[str] = ()) -> None:
    """The page keeps its other tables, since another study may have made them.

    The pictures go into a folder of the page's name, beside it.
    """
    opening, *old = re.split(r"\n(?=## )", read_page(plan, page))
    names = tables or list(plan.tables)
    rows = plan.needed(names)
    results = {
        (row.dataset, row.key): found for row in rows if (found := result_of(plan, folders, row))
    }
    for asked in [[name] for name in tables] or [[]]:
        needed = plan.needed(asked or names)
        if needed and not any((row.dataset, row.key) in results for row in needed):
            raise UserError(
                f"No row has run at the budget '{plan.settings.budget}' with these settings. Give "
                f"the --budget that you ran, or run `{' '.join([_RUN, *asked])}` first."
            )

    made = {
        ("table", name): build_table(plan, folders, name).for_print().markdown(heading="## ")
        for name in names
    }
    pictures = {}
    for curve in curves(plan, folders, rows):
        picture = f"{page.stem}/curves-{curve.dataset}.png"
        pictures[page.parent / picture] = curve.png
        lines = f"## {as_markdown(curve.title)}", f"![Dice and Jaccard by epoch](<{picture}>)"
        made["figure", curve.dataset] = "\n\n".join([*lines, as_markdown(curve.caption)]) + "\n"
    old = [one for one in old if sections.name_of(one) or not one.startswith("## Credit\n")]
    earlier_names = set(map(sections.name_of, old))
    body = sections.merged(old, made, plan.settings.budget)

    trainings = [one for result in results.values() for one in result.scored.trainings]
    commits = {one.git_commit[:7] for one in trainings if one.git_commit}
    shown = [name for name in map(sections.name_of, body) if name]
    if set(shown) - set(made) and (earlier := re.search(r"\(trained at commits? (.*?)\)", opening)):
        commits.update(re.split(", | and ", earlier[1]))
    introduction = _introduction(plan, page, [k for kind, k in shown if kind == "table"], commits)
    text = "\n".join([_MARK, introduction, sections.contents(body), *body, _CREDIT])
    for path, content in (pictures | {page: text.encode()}).items():
        with staged_file(path) as partial:
            partial.write_bytes(content)
    replaced = [key for kind, key in made if kind == "table" and (kind, key) in earlier_names]
    say(f"Wrote {page}" + f", in place of its earlier {', '.join(replaced)}" * bool(replaced))


def _introduction(plan: Plan, page: Path, tables: Sequence[str], commits: set[str]) -> str:
    noun = "commits" if len(commits) > 1 else "commit"
    listed = " and ".join(", ".join(sorted(commits)).rsplit(", ", 1))
    return _INTRODUCTION.format(
        subject=_OF_PAPERS if set(tables) & set(LAYOUTS) else _OF_OWN,
        version=__version__,
        commits=f" (trained at {noun} {listed})" if commits else "",
        budget=shlex.quote(plan.settings.budget),
        warning=f" **{cells.GENERATED}**" if plan.budget.generated else "",
        folder=FOLDER.as_posix(),
        run=_RUN if set(tables) == set(plan.tables) else f"{_RUN} {shlex.join(tables)}",
        page=shlex.quote(page.name if page.is_absolute() else page.as_posix()),
    )
