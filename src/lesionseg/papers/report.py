"""The report: every table, the papers' figures, and where the models fail."""

import csv
from collections.abc import Callable
from typing import Any

import numpy as np

from lesionseg import __version__
from lesionseg.data.datasets import DATASETS
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import Scores
from lesionseg.evaluation.statistics import interval
from lesionseg.papers import cells, paths
from lesionseg.papers.curves import curves
from lesionseg.papers.layouts import LAYOUTS
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import Result, result_of
from lesionseg.reporting.page import embedded, write_page
from lesionseg.reporting.pictures import LEGEND
from lesionseg.reporting.tables import Cell, Table
from lesionseg.system.files import read_output
from lesionseg.system.terminal import say

Scored = list[tuple[Experiment, Result]]

_MASK_FIGURES = {
    "isic2017": "Res-CDD-Net, Figure 8",
    "isic2016": "Res-CDD-Net, Figure 10",
    "ph2": "Res-CDD-Net, Figure 12",
    "isic2018": "MSFA-Net's comparison",
}
_SIZE_BANDS = {"Under 5%": 0.05, "5% to 20%": 0.2, "20% to 50%": 0.5, "50% and over": 2}
_DIAGNOSES = {"melanoma": "Melanoma", "seborrheic_keratosis": "Seborrhoeic keratosis"}


def report(plan: Plan, folders: Folders, *, public: bool = False) -> None:
    """A `public` page shows no image that may not be passed on."""
    diagnoses = _read_diagnoses(plan)
    masks, by_size, by_diagnosis = [], [], []
    for dataset, figure in _MASK_FIGURES.items():
        groups = ("compared", "proposed", "ours", "msfa-compared", "msfa")
        experiments, config = plan.of_groups(dataset, *groups), plan.data(dataset)
        scored = [(e, result) for e in experiments if (result := result_of(plan, folders, e))]
        if not scored or not config:
            continue
        name, caption = (
            DATASETS[dataset].title,
            cells.data_sentence(plan, experiments, scored[0][1]),
        )
        if config.dataset.may_be_shared or not public:
            masks.append(
                {"title": f"{figure}: {name}", "rows": _examples(scored), "caption": caption}
            )
        title = f"{name}: test Jaccard by the lesion's share of the image"
        by_size += _breakdown(title, caption, scored, "test", list(_SIZE_BANDS), _size_band)
        for split, word in (("test", "test"), ("val", "validation")):
            title, kinds = f"{name}: {word} Jaccard by diagnosis", [*_DIAGNOSES.values(), "Naevus"]
            by_diagnosis += _breakdown(
                title, caption, scored, split, kinds, lambda id, _: diagnoses.get(id)
            )

    write_page(
        folders.out / paths.REPORT,
        version=__version__,
        budget=cells.budget_sentence(plan, plan.experiments),
        missing=" ".join(plan.how_to_get(name) for name in _MASK_FIGURES if not plan.data(name)),
        tables={
            name: Table.from_saved(
                read_output(
                    folders.find(paths.TABLES / name) / "table.json", f"papers table {name}"
                )
            )
            for name in plan.tables
        },
        own=[name for name in plan.tables if name not in LAYOUTS],
        curves=[
            (curve, embedded(curve.png, "png")) for curve in curves(plan, folders, plan.experiments)
        ],
        masks=masks,
        legend=LEGEND,
        breakdowns=by_size + by_diagnosis,
        diagnoses_known=bool(by_diagnosis),
        impossible=impossible_rows(plan.files["published"]),
    )
    say(f"Wrote {paths.REPORT}")


def _examples(scored: Scored) -> list[tuple[str, list[str]]]:
    return [
        (
            experiment.title,
            [
                embedded(file.read_bytes(), "jpeg")
                for file in sorted(result.folder.glob("seed-0/overlays/example-*.jpg"))
            ],
        )
        for experiment, result in scored
    ]


def _size_band(_: str, scores: Scores) -> str:
    return next(band for band, limit in _SIZE_BANDS.items() if scores["lesion_fraction"] < limit)


def _breakdown(
    title: str,
    caption: str,
    scored: Scored,
    split: str,
    kinds: list[str],
    kind_of: Callable[[str, Scores], str | None],
) -> list[Table]:
    """One table, or none if no image is of any of the kinds."""
    rows = []
    for experiment, result in scored:
        row = {"Network": Cell(experiment.title)}
        for kind in kinds:
            values = np.array(
                [
                    s["jaccard"]
                    for id, s in result.images.get(split, {}).items()
                    if kind_of(id, s) == kind
                ]
            )
            if len(values):
                row[f"{kind} (n = {len(values)})"] = cells.estimate(
                    values.mean(), *interval(values)
                )
        rows.append(row)
    return [Table(title, caption, rows)] if len(rows[0]) > 1 else []


def _read_diagnoses(plan: Plan) -> dict[str, str]:
    diagnoses = {}
    for name in plan.settings.diagnoses:
        with plan.study.resolve(name).open(newline="", encoding="utf-8-sig") as file:
            try:
                for row in csv.DictReader(file):
                    found = [title for column, title in _DIAGNOSES.items() if float(row[column])]
                    diagnoses[row["image_id"]] = found[0] if found else "Naevus"
            except (KeyError, TypeError, ValueError):
                raise UserError(
                    f"{name}: not one of ISIC-2017's Part 3 files, which have the columns "
                    f"image_id, {' and '.join(_DIAGNOSES)}, with 0 or 1. Give the file as it was "
                    "published."
                ) from None
    return diagnoses


def impossible_rows(published: dict[str, dict[str, dict[str, Any]]]) -> list[str]:
    """The paper's own rows whose mean Dice is higher than their mean Jaccard allows."""
    found = []
    for name, rows in published.items():
        for key, row in rows.items():
            if "DC" in row and "JC" in row and name in LAYOUTS and not LAYOUTS[name].quotes:
                dice, jaccard = float(row["DC"]), float(row["JC"])
                if dice > (bound := 2 * jaccard / (1 + jaccard)) + 1e-4:  # beyond rounding
                    found.append(
                        f"Table {name.rpartition('-')[2]}, {key}: Dice {dice:.4f}, against a "
                        f"bound of {bound:.4f}"
                    )
    return found
