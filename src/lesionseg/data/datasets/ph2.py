"""PH2 (Mendonça et al. 2013), which is handed out on request."""

import re
from pathlib import PurePath

from lesionseg.data.datasets.dataset import Dataset, Part, Placed
from lesionseg.data.names import fold

PAGE = "https://www.fc.up.pt/addi/ph2%20database.html"


def _place(path: PurePath) -> Placed | None:
    # The masks of colour regions have longer names.
    match = re.fullmatch(r"(imd\d+)(_lesion)?", fold(path.stem))
    return match and Placed(bool(match[2]), match[1], "test")


PH2 = Dataset(
    "PH2",
    "for research and education only, and not to be passed on.",
    may_be_shared=False,
    how_to_get=f"PH2 is handed out on request at {PAGE}. "
    "Set `source` to PH2Dataset.rar, a zip of it, or the unpacked folder.",
    parts=(Part("test", 200),),
    place=_place,
)
