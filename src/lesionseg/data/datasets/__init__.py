"""One file for each dataset."""

from dataclasses import dataclass

from lesionseg.data.datasets.catalogue import TERMS, TITLES


@dataclass(frozen=True)
class Dataset:
    title: str
    terms: str
    is_generated: bool
    may_be_shared: bool  # whether its pixels and file names may leave the study


DATASETS = {
    name: Dataset(title, TERMS[name], name == "demo", name not in ("custom", "ph2"))
    for name, title in TITLES.items()
}
