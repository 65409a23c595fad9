"""The 14 tables. Each sets our measurements beside the published figures."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lesionseg.config import read_yaml
from lesionseg.data.datasets.catalogue import TITLES
from lesionseg.errors import UserError, unknown
from lesionseg.evaluation.statistics import holm, paired_difference
from lesionseg.papers import cells, paths
from lesionseg.papers.cells import Row
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import Result, read_result
from lesionseg.papers.unavailable import HOW_TO_GET_PH2
from lesionseg.reporting.tables import FILES, Cell, Table
from lesionseg.system.files import read_csv, read_json, read_output, staged_folder
from lesionseg.system.terminal import say

Rows = dict[str, Row]  # by the key that published.yaml knows each row by
Describe = Callable[[Experiment], Row]
_SPLIT_DATASETS = ("isic2017", "isic2016", "ph2")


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


def _splits(plan: Plan) -> tuple[Rows, str]:
    rows, notes = {}, ["Counted from the manifests of the prepared data."]
    for dataset in _SPLIT_DATASETS:
        rows[dataset] = {"Dataset": Cell(TITLES[dataset])}
        folder, counts = paths.prepared(dataset, plan.sizes(dataset)[0]), None
        if plan.data(dataset):
            counts = Counter(row["split"] for row in read_csv(folder / "manifest.csv"))
            counts["all"] = counts.total()
            notes.append(
                f"{TITLES[dataset]}: {read_json(folder / 'tests/test/index.json')['description']}."
            )
        else:
            notes.append(HOW_TO_GET_PH2)
        for column, split in (
            ("Training", "train"),
            ("Validation", "val"),
            ("Test", "test"),
            ("Total", "all"),
        ):
            rows[dataset][column] = Cell(str(counts[split]) if counts else "unavailable")
    return rows, " ".join([*notes, cells.budget_sentence(plan, [])])


def _settings(plan: Plan, *, groups: tuple[str, ...]) -> tuple[Rows, str]:
    experiments = plan.of_groups("isic2017", *groups)
    rows = {e.key: _title(e) | cells.setting_cells(e) for e in experiments}
    return (
        rows,
        f"The settings that this pipeline trains with. {cells.budget_sentence(plan, experiments)}",
    )


def _scores(
    plan: Plan,
    *,
    dataset: str,
    groups: tuple[str, ...],
    describe: Describe = _title,
    against_first: bool = False,
    with_threshold: bool = False,
) -> tuple[Rows, str]:
    experiments = plan.of_groups(dataset, *groups)
    metrics = cells.TWO_METRICS if dataset == "isic2018" else cells.FIVE_METRICS
    rows = {e.key: describe(e) for e in experiments}
    folders = {e.key: paths.scores(e) for e in experiments}
    if with_threshold:
        rows = {
            "threshold": {"Network": Cell("Otsu's threshold", "no training"), "Rates": Cell()}
        } | rows
        folders = {"threshold": paths.threshold_scores(dataset)} | folders
    results = {key: result for key, folder in folders.items() if (result := read_result(folder))}
    if not results:
        unavailable = {
            key: row | {column: Cell("unavailable") for column in metrics}
            for key, row in rows.items()
        }
        return unavailable, f"{HOW_TO_GET_PH2} {cells.budget_sentence(plan, experiments)}"

    reference = [e.key for e in experiments if e.group != "ours"][0 if against_first else -1]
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


def _costs(
    plan: Plan, *, dataset: str, groups: tuple[str, ...], describe: Describe = _title
) -> tuple[Rows, str]:
    experiments, rows = plan.of_groups(dataset, *groups), {}
    trained_with = set()
    for experiment in experiments:
        profile = read_output(paths.profile(experiment), "papers profile")
        result = read_result(paths.scores(experiment))
        assert result is not None  # only PH2 can be unavailable
        trained_with |= {run["hardware"] for run in result.runs}
        rows[experiment.key] = (
            describe(experiment)
            | cells.cost_cells(profile, result)
            | {"MLflow run": cells.run_cell(result)}
        )
    assert result is not None
    return rows, (
        "Sizes and latencies are for one image at the published input size, whatever the budget, "
        f"in PyTorch with {profile['hardware']}. The papers call multiply-accumulates FLOPs. "
        f"Training used {' or '.join(sorted(trained_with))}. "
        f"{cells.budget_sentence(plan, experiments, result.data)}"
    )


@dataclass(frozen=True)
class Layout:
    subject: str
    build: "partial[tuple[Rows, str]]"  # it takes the plan
    quotes: bool = False  # whether it also has rows from other papers

    @property
    def is_of_costs(self) -> bool:
        return self.build.func is _costs

    def experiments(self, plan: Plan) -> list[Experiment]:
        """Those that must be trained and scored first."""
        given = self.build.keywords
        return plan.of_groups(given["dataset"], *given["groups"]) if "dataset" in given else []

    def datasets(self, plan: Plan) -> set[str]:
        """Those that must be prepared first."""
        if self.build.func is _splits:
            return set(_SPLIT_DATASETS)
        return {name for e in self.experiments(plan) for name in (e.dataset, e.trained_on)}


_PUBLISHED = ("compared", "proposed")
_ALL = (*_PUBLISHED, "ours")
_ABLATION = ("ablation", "proposed")
_MSFA = ("msfa-compared", "msfa")
LAYOUTS = {
    "res-cdd-table-1": Layout("the datasets' splits", partial(_splits)),
    "res-cdd-table-2": Layout("each network's settings", partial(_settings, groups=_PUBLISHED)),
    "res-cdd-table-3": Layout(
        "networks on ISIC-2017", partial(_scores, dataset="isic2017", groups=_ALL)
    ),
    "res-cdd-table-4": Layout(
        "other methods on ISIC-2017",
        partial(_scores, dataset="isic2017", groups=("proposed",)),
        quotes=True,
    ),
    "res-cdd-table-5": Layout(
        "those methods' settings", partial(_settings, groups=("proposed",)), quotes=True
    ),
    "res-cdd-table-6": Layout(
        "networks on ISIC-2016", partial(_scores, dataset="isic2016", groups=_ALL)
    ),
    "res-cdd-table-7": Layout(
        "networks trained on ISIC-2017 and tested on PH2",
        partial(_scores, dataset="ph2", groups=_ALL),
    ),
    "res-cdd-table-8": Layout(
        "the three modules",
        partial(
            _scores, dataset="isic2017", groups=_ABLATION, describe=_modules, against_first=True
        ),
    ),
    "res-cdd-table-9": Layout(
        "four losses",
        partial(_scores, dataset="isic2017", groups=("loss", "proposed"), describe=_loss),
    ),
    "res-cdd-table-10": Layout(
        "the modules' cost",
        partial(_costs, dataset="isic2017", groups=_ABLATION, describe=_modules),
    ),
    "res-cdd-table-11": Layout(
        "the networks' cost", partial(_costs, dataset="isic2017", groups=_ALL)
    ),
    "msfa-table-1": Layout(
        "dilation rates",
        partial(
            _scores,
            dataset="isic2018",
            groups=("rates", "msfa"),
            describe=_rates,
            with_threshold=True,
        ),
    ),
    "msfa-table-2": Layout(
        "networks on ISIC-2018", partial(_scores, dataset="isic2018", groups=_MSFA)
    ),
    "msfa-table-3": Layout("the networks' cost", partial(_costs, dataset="isic2018", groups=_MSFA)),
}


def layout_of(name: str) -> Layout:
    if name not in LAYOUTS:
        raise UserError(unknown("table", name, LAYOUTS))
    return LAYOUTS[name]


def table(plan: Plan, name: str) -> None:
    layout = layout_of(name)
    published = read_yaml(plan.folder / "published.yaml").get(name, {})
    rows, caption = layout.build(plan)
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
    with staged_folder(paths.TABLES / name, FILES) as folder:
        Table(title, caption, list(rows.values())).save(folder)
    say(f"Wrote {paths.TABLES / name}")
