"""The 14 tables. Each sets our measurements beside the published figures."""

from lesionseg.data.datasets import DATASETS
from lesionseg.evaluation.statistics import holm, paired_difference
from lesionseg.papers import cells, paths
from lesionseg.papers.cells import Row
from lesionseg.papers.layouts import Layout
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import NETWORK_DATA, Experiment, Plan
from lesionseg.papers.results import Profile, Result, Splits, read_result
from lesionseg.reporting.tables import FILES, Cell, Table
from lesionseg.system.files import staged_folder
from lesionseg.system.terminal import say

Rows = dict[str, Row]  # by the key that published.yaml knows each row by


def _title(experiment: Experiment) -> Row:
    return {"Network": Cell(experiment.title)}


def _modules(experiment: Experiment) -> Row:
    options = experiment.params.model.options
    return _title(experiment) | {
        name.upper(): Cell("yes" if options.get(name) else "no") for name in ("csab", "mscb", "dbb")
    }


def _loss(experiment: Experiment) -> Row:
    train = experiment.params.train
    terms = {"BCE": train.bce_weight, "Dice": train.dice_weight, "Lovász": train.lovasz_weight}
    text = " + ".join(
        name if weight == 1 else f"{weight:g} {name}" for name, weight in terms.items() if weight
    )
    return {"Loss": Cell(text)}


def _rates(experiment: Experiment) -> Row:
    return _title(experiment) | {
        "Rates": Cell(", ".join(map(str, experiment.params.model.options["rates"])))
    }


_LABELS = {"title": _title, "modules": _modules, "loss": _loss, "rates": _rates}
_SPLITS = {"Training": "train", "Validation": "val", "Test": "test"}


def _splits(plan: Plan, folders: Folders, _: Layout) -> tuple[Rows, str]:
    rows, notes = {}, ["Counted from the manifests of the prepared data."]
    for dataset in NETWORK_DATA:
        splits = Splits.read(folders.find(paths.prepared(dataset) / paths.SPLITS), "papers prepare")
        title = DATASETS[dataset].title
        counts = {column: splits.counts.get(split, 0) for column, split in _SPLITS.items()}
        rows[dataset] = {"Dataset": Cell(title)} | {
            column: Cell(str(count) if splits.counts else "unavailable")
            for column, count in (counts | {"Total": sum(counts.values())}).items()
        }
        notes.append(
            f"{title}: {splits.description}." if splits.counts else plan.how_to_get(dataset)
        )
    return rows, " ".join([*notes, cells.budget_sentence(plan, [])])


def _settings(plan: Plan, _: Folders, layout: Layout) -> tuple[Rows, str]:
    rows = {e.key: _title(e) | cells.setting_cells(e) for e in plan.rows(layout)}
    budget = cells.budget_sentence(plan, plan.rows(layout))
    return rows, f"The settings that this pipeline trains with. {budget}"


def _scores(plan: Plan, folders: Folders, layout: Layout) -> tuple[Rows, str]:
    experiments = plan.rows(layout)
    metrics = cells.TWO_METRICS if layout.overlap_only else cells.FIVE_METRICS
    rows = {e.key: _LABELS[layout.label](e) for e in experiments}
    places = {e.key: paths.scores(e) for e in experiments}
    if layout.with_threshold:
        otsu = {"Network": Cell("Otsu's threshold", "no training"), "Rates": Cell()}
        rows = {"threshold": otsu} | rows
        places = {"threshold": paths.threshold_scores(layout.dataset)} | places
    results = {key: found for key, at in places.items() if (found := read_result(folders.find(at)))}
    if not results:
        unavailable = {
            key: row | {column: Cell("unavailable") for column in metrics}
            for key, row in rows.items()
        }
        return (
            unavailable,
            f"{plan.how_to_get(layout.dataset)} {cells.budget_sentence(plan, experiments)}",
        )

    reference = [e.key for e in experiments if e.group != "ours"][0 if layout.against_first else -1]
    comparisons = _compare(results, reference)
    for key, result in results.items():
        rows[key] |= (
            cells.score_cells(result, metrics)
            | comparisons[key]
            | {"MLflow run": cells.run_cell(result)}
        )
    caption = (
        f"{cells.budget_sentence(plan, experiments, results[reference].data)} Means over "
        f"{len(results[reference].images['test'])} test images, scored at each mask's own size, "
        "with 95% bootstrap intervals."
    )
    if len(results) > 1:
        caption += (
            f" Difference is in {list(metrics)[-1]}, from the reference row. p is from a paired "
            "permutation test over images, with Holm's correction; it does not cover the luck of "
            "a training seed."
        )
    return rows, caption


def _compare(results: dict[str, Result], reference: str) -> Rows:
    differences = {
        key: paired_difference(result.jaccards(), results[reference].jaccards())
        for key, result in results.items()
        if key != reference
    }
    corrected = holm([difference.p_value for difference in differences.values()])
    rows = {
        key: cells.difference_cells(differences[key], p)
        for key, p in zip(differences, corrected, strict=True)
    }
    return rows | {reference: {"Difference": Cell("reference")} if rows else {}}


def _costs(plan: Plan, folders: Folders, layout: Layout) -> tuple[Rows, str]:
    experiments, rows = plan.rows(layout), {}
    trained_with = set()
    for experiment in experiments:
        profile = Profile.read(folders.find(paths.profile(experiment)), "papers profile")
        result = read_result(folders.find(paths.scores(experiment)))
        assert result is not None  # only a dataset that nothing trains on can be unavailable
        trained_with |= {run.hardware for run in result.scored.trainings}
        rows[experiment.key] = (
            _LABELS[layout.label](experiment)
            | cells.cost_cells(profile, result)
            | {"MLflow run": cells.run_cell(result)}
        )
    assert result is not None
    return rows, (
        "Sizes and latencies are for one image at the published input size, whatever the budget, "
        f"in PyTorch with {profile.hardware}. The papers call multiply-accumulates FLOPs. "
        f"Training used {' or '.join(sorted(trained_with))}. "
        f"{cells.budget_sentence(plan, experiments, result.data)}"
    )


_KINDS = {"splits": _splits, "settings": _settings, "scores": _scores, "costs": _costs}


def table(plan: Plan, folders: Folders, name: str) -> None:
    layout, published = plan.table(name), plan.files["published"].get(name, {})
    rows, caption = _KINDS[layout.kind](plan, folders, layout)
    for key, row in rows.items():
        for column, figure in published.get(key, {}).items():
            if column in row:
                row[column].published = str(figure)
    if layout.quotes:
        quoted = {
            key: {"Network": Cell(key, figures.get("Year", "")), "Source": Cell("quoted")}
            | {
                column: Cell(published=figure)
                for column, figure in figures.items()
                if column != "Year"
            }
            for key, figures in published.items()
            if key not in rows
        }
        rows = quoted | {
            key: {"Network": row["Network"], "Source": Cell("this run")} | row
            for key, row in rows.items()
        }
        caption += " Quoted rows are as Res-CDD-Net's paper gives them, and were not measured here."
    if not published:
        caption += " The published figures are not known to us."

    paper, _, number = name.partition("-table-")
    title = f"{'MSFA-Net' if paper == 'msfa' else 'Res-CDD-Net'}, Table {number}: {layout.subject}"
    with staged_folder(folders.out / paths.TABLES / name, FILES) as folder:
        Table(title, caption, list(rows.values())).save(folder)
    say(f"Wrote {paths.TABLES / name}")
