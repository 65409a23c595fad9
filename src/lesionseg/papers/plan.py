"""The papers' experiments: read from pipelines/papers, and resolved under the chosen budget."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, model_validator

from lesionseg.config import Params, read_yaml, validated
from lesionseg.data.config import DataConfig
from lesionseg.errors import UserError, unknown
from lesionseg.models.config import NETWORKS
from lesionseg.schema import Section, check_names, one_of
from lesionseg.training.config import RECIPES

FOLDER = Path("pipelines/papers")
DATASETS = ("isic2016", "isic2017", "isic2018", "ph2")
_GROUPS = {
    "networks": ("compared", "proposed", "ours"),
    "variants": ("ablation", "loss", "rates", "msfa", "msfa-compared"),
}

Key = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]*$")]  # it names a DVC stage


class Row(Section):
    title: str
    group: Annotated[str, one_of("group", _GROUPS["networks"])]
    model: dict[str, Any] = {}
    train: dict[str, Any] = {}


class VariantRow(Row):
    group: Annotated[str, one_of("group", _GROUPS["variants"])]
    data: Annotated[str, one_of("dataset", ("isic2017", "isic2018"))]


class Rows(Section):
    networks: dict[Key, Row]
    variants: dict[Key, VariantRow]

    @model_validator(mode="after")
    def _keys_are_distinct(self) -> "Rows":
        if shared := self.networks.keys() & self.variants.keys():
            raise ValueError(f"'{min(shared)}' is both a network and a variant. Rename one.")
        return self


class Source(Section):
    source: str | None = None
    verify: bool = True
    checksums: dict[str, str] = {}


class Budget(Section):
    generated: bool = False
    recipes: dict[Annotated[str, one_of("recipe", RECIPES)], dict[str, Any]] = {}
    networks: dict[Annotated[str, one_of("network", NETWORKS)], dict[str, Any]] = {}


class Settings(Section):
    budget: str = "smoke"
    seeds: int = Field(1, ge=1)
    datasets: dict[Annotated[str, one_of("dataset", DATASETS)], Source] = {}
    diagnoses: list[str] = []
    budgets: dict[str, Budget]

    @model_validator(mode="after")
    def _budget_exists(self) -> "Settings":
        check_names("budget", [self.budget], self.budgets)
        return self


@dataclass(frozen=True)
class Experiment:
    key: str
    title: str
    group: str
    dataset: str  # the one that it is scored on
    params: Params
    # Before the budget's changes. Sizes and latencies are measured at this input size.
    unreduced: Params

    @property
    def trained_on(self) -> str:
        return "isic2017" if self.dataset == "ph2" else self.dataset

    def seeded(self, number: int) -> Params:
        train = self.params.train
        return self.params.model_copy(
            update={"train": train.model_copy(update={"seed": train.seed + number})}
        )


class Plan:
    def __init__(self, folder: Path = FOLDER) -> None:
        self.folder = folder
        self.settings = validated(
            Settings, read_yaml(folder / "params.yaml"), folder / "params.yaml"
        )
        self.budget = self.settings.budgets[self.settings.budget]
        rows = validated(Rows, read_yaml(folder / "experiments.yaml"), folder / "experiments.yaml")
        self.experiments = [
            *(
                self._resolve(key, row, dataset)
                for dataset in ("isic2017", "isic2016", "ph2")
                for key, row in rows.networks.items()
            ),
            *(self._resolve(key, row, row.data) for key, row in rows.variants.items()),
        ]

    def _resolve(self, key: str, row: Row, dataset: str) -> Experiment:
        where = f"{self.folder / 'experiments.yaml'}, row '{key}'"
        train = {"recipe": "paper"} | row.train
        unreduced = validated(Params, {"model": row.model, "train": train}, where)
        train |= self.budget.recipes.get(unreduced.train.recipe, {})
        train |= self.budget.networks.get(unreduced.model.name, {})
        params = validated(
            Params,
            {"model": row.model, "train": train},
            f"{where}, under the budget '{self.settings.budget}'",
        )
        title = f"{row.title} (ours)" if row.group == "ours" else row.title
        return Experiment(key, title, row.group, dataset, params, unreduced)

    def find(self, key: str, dataset: str | None = None) -> Experiment:
        candidates = [e for e in self.experiments if dataset in (None, e.dataset)]
        for experiment in candidates:
            if experiment.key == key:
                return experiment
        raise UserError(unknown("experiment", key, dict.fromkeys(e.key for e in candidates)))

    def of_groups(self, dataset: str, *groups: str) -> list[Experiment]:
        return [
            e
            for group in groups
            for e in self.experiments
            if (e.dataset, e.group) == (dataset, group)
        ]

    def data(self, dataset: str) -> DataConfig | None:
        """None if the dataset is unavailable."""
        if dataset not in DATASETS:
            raise UserError(unknown("dataset", dataset, DATASETS))
        source = self.settings.datasets.get(dataset, Source())
        if dataset == "ph2" and source.source is None:
            return None
        values = {"name": dataset, **source.model_dump()}
        if self.budget.generated:
            values = {"name": "demo", "seed": DATASETS.index(dataset)}
        return validated(DataConfig, values, f"{self.folder / 'params.yaml'}, datasets.{dataset}")

    def sizes(self, dataset: str) -> list[tuple[int, int]]:
        return sorted({e.params.train.size for e in self.experiments if e.dataset == dataset})
