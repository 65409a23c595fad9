"""The 14 tables: which rows each one takes, and what it says of them."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Layout:
    subject: str
    kind: Literal["splits", "settings", "scores", "costs"]
    groups: tuple[str, ...] = ()
    dataset: str = "isic2017"  # the one that its rows are scored on
    label: Literal["title", "modules", "loss", "rates"] = "title"  # what tells its rows apart
    against_first: bool = False  # the reference is otherwise the paper's last row
    with_threshold: bool = False  # whether it starts with a plain intensity threshold
    overlap_only: bool = False  # MSFA-Net's paper gives only Dice and IoU
    quotes: bool = False  # whether it also has rows from other papers
    # The plan fills these in, with rows' keys.
    rows: tuple[str, ...] = ()
    reference: str = ""

    def of(self, rows: tuple[str, ...], reference: str) -> "Layout":
        return replace(self, rows=rows, reference=reference)


OPTIONS_OF_LABEL = {"modules": ("csab", "mscb", "dbb"), "rates": ("rates",)}
_PUBLISHED = ("compared", "proposed")
_ALL = (*_PUBLISHED, "ours")
_ABLATION = ("ablation", "proposed")
_MSFA = ("msfa-compared", "msfa")
LAYOUTS = {
    "res-cdd-table-1": Layout("the datasets' splits", "splits"),
    "res-cdd-table-2": Layout("each network's settings", "settings", _PUBLISHED),
    "res-cdd-table-3": Layout("networks on ISIC-2017", "scores", _ALL),
    "res-cdd-table-4": Layout("other methods on ISIC-2017", "scores", ("proposed",), quotes=True),
    "res-cdd-table-5": Layout("those methods' settings", "settings", ("proposed",), quotes=True),
    "res-cdd-table-6": Layout("networks on ISIC-2016", "scores", _ALL, "isic2016"),
    "res-cdd-table-7": Layout(
        "networks trained on ISIC-2017 and tested on PH2", "scores", _ALL, "ph2"
    ),
    "res-cdd-table-8": Layout(
        "the three modules", "scores", _ABLATION, label="modules", against_first=True
    ),
    "res-cdd-table-9": Layout("four losses", "scores", ("loss", "proposed"), label="loss"),
    "res-cdd-table-10": Layout("the modules' cost", "costs", _ABLATION, label="modules"),
    "res-cdd-table-11": Layout("the networks' cost", "costs", _ALL),
    "msfa-table-1": Layout(
        "dilation rates",
        "scores",
        ("rates", "msfa"),
        "isic2018",
        "rates",
        with_threshold=True,
        overlap_only=True,
    ),
    "msfa-table-2": Layout("networks on ISIC-2018", "scores", _MSFA, "isic2018", overlap_only=True),
    "msfa-table-3": Layout("the networks' cost", "costs", _MSFA, "isic2018"),
}
