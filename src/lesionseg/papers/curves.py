"""Learning curves."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lesionseg.reporting.page import embedded

History = Sequence[Mapping[str, float]]
_COLOURS = ("#0b62a4", "#c4560b")


def learning_curves(histories: Mapping[str, History]) -> str:
    """Dice and Jaccard by epoch for two networks, as an image for the page."""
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
    return embedded(file.getvalue(), "png")
