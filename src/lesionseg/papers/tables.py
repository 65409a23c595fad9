"""Building a table, which sets our measurements beside the published figures."""

from collections import Counter
from collections.abc import Callable, Mapping

from lesionseg.data.datasets import DATASETS
from lesionseg.evaluation.statistics import holm, paired_difference
from lesionseg.papers import cells, paths
from lesionseg.papers.cells import Row
from lesionseg.papers.layouts import LAYOUTS, Layout
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import NETWORK_DATA, Plan
from lesionseg.papers.results import Result, profile_of, read_splits, result_of, threshold_result
from lesionseg.papers.settings import THRESHOLD
from lesionseg.reporting.tables import Cell, Table
from lesionseg.system.files import staged_folder
from lesionseg.system.terminal import say

Rows = dict[str, Row]  # by the key that published.yaml knows each row by
_SPLITS = {"Training": "train", "Validation": "val", "Test": "test"}
_NOT_RUN = "A row that reads 'not run' failed, or has not yet run with these settings."


def table(plan: Plan, folders: Folders, name: str) -> None:
    built, out = build_table(plan, folders, name), folders.out / paths.TABLES / name
    with staged_folder(out) as folder:
        built.save(folder)
    say(f"Wrote {out}")


def build_table(plan: Plan, folders: Folders, name: str) -> Table:
    layout, published = plan.table(name), plan.files["published"].get(name, {})
    rows, caption = _KINDS[layout.kind](plan, folders, layout)
    if any(cell.text == cells.NOT_RUN for row in rows.values() for cell in row.values()):
        caption += f" {_NOT_RUN}"
    for key, row in rows.items():
        for column, figure in published.get(key, {}).items():
            if column in row:
                row[column].published = str(figure)
    if layout.quotes:
        rows = _with_quotes(rows, published)
        caption += " Quoted rows are as Res-CDD-Net's paper gives them, and were not measured here."
    if name not in LAYOUTS:
        return Table(layout.subject, caption, list(rows.values()), name)
    if not published:
        caption += " The published figures are not known to us."
    paper, _, number = name.partition("-table-")
    title = f"{'MSFA-Net' if paper == 'msfa' else 'Res-CDD-Net'}, Table {number}: {layout.subject}"
    return Table(title, caption, list(rows.values()), name)


def _with_quotes(rows: Rows, published: Mapping[str, Mapping[str, str]]) -> Rows:
    quoted = {
        key: {"Network": Cell(key, figures.get("Year", "")), "Source": Cell("quoted")}
        | {column: Cell(published=figure) for column, figure in figures.items() if column != "Year"}
        for key, figures in published.items()
        if key not in rows
    }
    return quoted | {
        key: {"Network": row["Network"], "Source": Cell("this run")} | row
        for key, row in rows.items()
    }


def _splits(plan: Plan, folders: Folders, _: Layout) -> tuple[Rows, str]:
    rows, notes = {}, ["Counted from the manifests of the prepared data."]
    for dataset in NETWORK_DATA:
        title = DATASETS[dataset].title
        texts = dict.fromkeys([*_SPLITS, "Total"], cells.absence(plan, dataset))
        if splits := read_splits(plan, folders, dataset):
            counts = {column: splits.counts.get(split, 0) for column, split in _SPLITS.items()}
            texts = {key: str(n) for key, n in (counts | {"Total": sum(counts.values())}).items()}
            if (described := plan.described(dataset, splits.description)) != title:
                notes.append(f"The {title} row counts {described}.")
        elif not plan.data(dataset):
            notes.append(plan.how_to_get(dataset))
        rows[dataset] = {
            column: Cell(text) for column, text in ({"Dataset": title} | texts).items()
        }
    return rows, " ".join([*notes, cells.budget_sentence(plan, [])])


def _settings(plan: Plan, _: Folders, layout: Layout) -> tuple[Rows, str]:
    rows = {
        e.key: cells.label_cells(e, "title") | cells.setting_cells(e) for e in plan.rows(layout)
    }
    budget = cells.budget_sentence(plan, plan.rows(layout))
    return rows, f"The settings that this pipeline trains with. {budget}"


def _scores(plan: Plan, folders: Folders, layout: Layout) -> tuple[Rows, str]:
    experiments = plan.rows(layout)
    metrics = cells.TWO_METRICS if layout.overlap_only else cells.FIVE_METRICS
    rows = {e.key: cells.label_cells(e, layout.label) for e in experiments}
    if layout.label == "loss" and len({repr(e.params.model) for e in experiments}) == 1:
        rows = {key: {"Loss": row["Loss"]} for key, row in rows.items()}
    results = {e.key: found for e in experiments if (found := result_of(plan, folders, e))}
    if layout.with_threshold:
        otsu = {"Network": Cell("Otsu's threshold", "no training"), "Rates": Cell()}
        rows = {THRESHOLD: otsu} | rows
        if found := threshold_result(plan, folders, layout.dataset):
            results[THRESHOLD] = found

    caption = _data_sentence(plan, layout, results)
    comparisons = _compare(results, layout.reference)
    for key, row in rows.items():
        if result := results.get(key):
            row |= cells.score_cells(result, metrics) | comparisons.get(key, {})
            row |= cells.run_cell(result)
        else:
            row |= {column: Cell(cells.absence(plan, layout.dataset)) for column in metrics}
    cells.mark_best(rows.values(), [*metrics, *cells.further_columns(metrics).values()], max)
    if result := next(iter(results.values()), None):
        caption += (
            f" Means over {len(result.images['test'])} test images, scored at each mask's own "
            "size, with 95% bootstrap intervals."
        ) + cells.ABBREVIATIONS * (not layout.overlap_only)
    if comparisons:
        caption += (
            f" Difference is in {list(metrics)[-1]}, from the reference row. p is from a paired "
            "permutation test over images, with Holm's correction; it does not cover the luck of "
            "a training seed."
        )
    return rows, caption


def _data_sentence(plan: Plan, layout: Layout, results: dict[str, Result]) -> str:
    first = next(iter(results.values()), None)
    return cells.data_sentence(plan, plan.rows(layout), first, is_own=not layout.groups)


def _compare(results: dict[str, Result], reference: str) -> Rows:
    if reference not in results or len(results) < 2:
        return {}
    differences = {
        key: paired_difference(result.jaccards(), results[reference].jaccards())
        for key, result in results.items()
        if key != reference
    }
    corrected = holm([difference.p_value for difference in differences.values()])
    return {reference: {"Difference": Cell("reference")}} | {
        key: cells.difference_cells(differences[key], p)
        for key, p in zip(differences, corrected, strict=True)
    }


def _costs(plan: Plan, folders: Folders, layout: Layout) -> tuple[Rows, str]:
    """A column of times keeps to one machine: the one that most of its rows were measured on."""
    experiments = plan.rows(layout)
    results = {e.key: found for e in experiments if (found := result_of(plan, folders, e))}
    profiles = {e.key: made for e in experiments if (made := profile_of(folders, plan.find(e.key)))}
    timed_on = _commonest([profile.hardware for profile in profiles.values()])
    trained_on = _commonest([t.hardware for r in results.values() for t in r.scored.trainings])
    rows = {
        e.key: cells.label_cells(e, layout.label)
        | cells.cost_cells(profiles.get(e.key), timed_on, results.get(e.key), trained_on)
        for e in experiments
    }
    cells.mark_best(rows.values(), cells.COSTS, min)
    notes = [
        "Sizes and latencies are for one image at the published input size, whatever the budget. "
        "The papers call multiply-accumulates FLOPs."
        if layout.groups
        else "Sizes and latencies are for one image, at the size given under each count.",
        timed_on and f"Latencies are in PyTorch, one network at a time, with {timed_on}.",
        trained_on and f"Training used {trained_on}.",
        "Trainings shared that machine, so their times are longer and less even than they would "
        "be alone." * ("shared" in trained_on),
        "A time that was measured elsewhere is left out."
        * any(cell.text == cells.ELSEWHERE for row in rows.values() for cell in row.values()),
        _data_sentence(plan, layout, results),
    ]
    return rows, " ".join(filter(None, notes))


def _commonest(machines: list[str]) -> str:
    return Counter(machines).most_common(1)[0][0] if machines else ""


_KINDS: dict[str, Callable[[Plan, Folders, Layout], tuple[Rows, str]]] = {
    "splits": _splits,
    "settings": _settings,
    "scores": _scores,
    "costs": _costs,
}
