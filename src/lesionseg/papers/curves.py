"""Learning curves."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lesionseg.data.datasets import DATASETS
from lesionseg.papers import cells
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import result_of

History = Sequence[Mapping[str, float]]
_COLOURS = ("#0b62a4", "#c4560b")
_FIGURES = {"isic2017": "Res-CDD-Net, Figure 9", "isic2016": "Res-CDD-Net, Figure 11"}
_METHOD = "The first seed, scored at the network's input size; training images are augmented."


@dataclass(frozen=True)
class Curve:
    dataset: str
    title: str
    caption: str
    png: bytes


def curves(plan: Plan, folders: Folders, among: Sequence[Experiment]) -> Iterator[Curve]:
    """As in the paper: the proposed network, and the first that it is compared with.

    A figure is left out unless its rows are `among` these.
    """
    for dataset, figure in _FIGURES.items():
        rows = plan.of_groups(dataset, "proposed")[-1:] + plan.of_groups(dataset, "compared")[:1]
        results = {row.title: found for row in rows if (found := result_of(plan, folders, row))}
        if results and all(row in among for row in rows):
            caption = cells.data_sentence(plan, rows, next(iter(results.values())))
            png = _drawn({name: one.scored.trainings[0].history for name, one in results.items()})
            title = f"{figure}: learning curves on {DATASETS[dataset].title}"
            yield Curve(dataset, title, f"{_METHOD} {caption}", png)


def _drawn(histories: Mapping[str, History]) -> bytes:
    figure = Figure((10, 3.2), dpi=150, layout="constrained")
    for axes, metric in zip(figure.subplots(1, 2, sharey=True), ("dice", "jaccard"), strict=True):
        for (title, history), colour in zip(histories.items(), _COLOURS, strict=False):
            epochs = [row["epoch"] for row in history]
            for split, label, dashes in (("train", "training", "--"), ("val", "validation", "-")):
                values = [row[f"{split}_{metric}"] for row in history]
                marker = "" if len(epochs) > 20 else "x" if split == "train" else "o"
                name = f"{title}, {label}".replace("$", r"\$")
                axes.plot(
                    epochs, values, dashes, color=colour, marker=marker, markersize=4, label=name
                )
        axes.set(xlabel="Epoch", title=metric.capitalize())
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
