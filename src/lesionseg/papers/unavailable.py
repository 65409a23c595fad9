"""What stands in for a stage's output when PH2 has no source."""

from pathlib import Path

from lesionseg.data.datasets.catalogue import PH2_PAGE
from lesionseg.system.files import staged_folder

_FILE = "unavailable.txt"
HOW_TO_GET_PH2 = (
    f"PH2 is unavailable. Request PH2Dataset.rar at {PH2_PAGE} and give its path as "
    "datasets.ph2.source in pipelines/papers/params.yaml."
)


def mark_unavailable(out: Path) -> None:
    with staged_folder(out, [_FILE]) as folder:
        (folder / _FILE).write_text(HOW_TO_GET_PH2 + "\n")


def is_unavailable(folder: Path) -> bool:
    return (folder / _FILE).exists()
