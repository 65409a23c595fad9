"""The papers' experiments: read from pipelines/papers, and resolved under the chosen budget."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, StringConstraints, model_validator

from lesionseg.config import Params, read_yaml, validated
from lesionseg.data.config import DataConfig
from lesionseg.data.datasets import DATASETS as KNOWN
from lesionseg.errors import UserError, unknown
from lesionseg.models.config import NETWORKS
from lesionseg.papers.layouts import LAYOUTS, Layout
from lesionseg.schema import Section, check_names, one_of
from lesionseg.study import Study
from lesionseg.tracking.config import TrackingConfig
from lesionseg.training.config import RECIPES

FOLDER = Path("pipelines/papers")
DATASETS = ("isic2016", "isic2017", "isic2018", "ph2")
FILES = ("params", "experiments", "published")
# Where each of the `networks` is scored, and what it is trained on for that.
NETWORK_DATA = {"isic2017": "isic2017", "isic2016": "isic2016", "ph2": "isic2017"}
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
    trained_on: str
    params: Params
    # Before the budget's changes. Sizes and latencies are measured at this input size.
    unreduced: Params

    @property
    def training(self) -> str:
        return f"{self.trained_on}/{self.key}"


def read_files(folder: Path) -> dict[str, Any]:
    return {name: read_yaml(folder / f"{name}.yaml") for name in FILES}


class Plan:
    """`files` has the content of each of FILES."""

    def __init__(self, files: Mapping[str, Any], study: Study, tracking: TrackingConfig) -> None:
        self.files, self.study, self.tracking = files, study, tracking
        self.settings = validated(Settings, files["params"], FOLDER / "params.yaml")
        self.budget = self.settings.budgets[self.settings.budget]
        rows = validated(Rows, files["experiments"], FOLDER / "experiments.yaml")
        self.experiments = [
            *(
                self._resolve(key, row, dataset, trained_on)
                for dataset, trained_on in NETWORK_DATA.items()
                for key, row in rows.networks.items()
            ),
            *(self._resolve(key, row, row.data, row.data) for key, row in rows.variants.items()),
        ]

    def _resolve(self, key: str, row: Row, dataset: str, trained_on: str) -> Experiment:
        where = f"{FOLDER / 'experiments.yaml'}, row '{key}'"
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
        return Experiment(key, title, row.group, dataset, trained_on, params, unreduced)

    def seeded(self, experiment: Experiment) -> list[Params]:
        train = experiment.params.train
        seeds = range(train.seed, train.seed + self.settings.seeds)
        return [
            experiment.params.model_copy(
                update={"train": train.model_copy(update={"seed": seed}), "tracking": self.tracking}
            )
            for seed in seeds
        ]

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

    def table(self, name: str) -> Layout:
        if name not in LAYOUTS:
            raise UserError(unknown("table", name, LAYOUTS))
        return LAYOUTS[name]

    def rows(self, layout: Layout) -> list[Experiment]:
        return self.of_groups(layout.dataset, *layout.groups)

    def needed(
        self, tables: Iterable[str], kinds: Iterable[str] = ("scores", "costs")
    ) -> list[Experiment]:
        """Those that must be trained and scored for the tables of these kinds."""
        layouts = [layout for layout in map(self.table, tables) if layout.kind in kinds]
        rows = [row for layout in layouts for row in self.rows(layout)]
        return [experiment for experiment in self.experiments if experiment in rows]

    def datasets(self, tables: Sequence[str]) -> set[str]:
        """Those that must be prepared for these tables."""
        counted = any(self.table(name).kind == "splits" for name in tables)
        used = {name for e in self.needed(tables) for name in (e.dataset, e.trained_on)}
        return used | set(NETWORK_DATA if counted else ())

    def data(self, dataset: str) -> DataConfig | None:
        """None if the dataset is unavailable."""
        if dataset not in DATASETS:
            raise UserError(unknown("dataset", dataset, DATASETS))
        source = self.settings.datasets.get(dataset, Source())
        if KNOWN[dataset].how_to_get and source.source is None:
            return None
        values = {"name": dataset, **source.model_dump()}
        if self.budget.generated:
            values = {"name": "demo", "seed": DATASETS.index(dataset)}
        return validated(DataConfig, values, f"{FOLDER / 'params.yaml'}, datasets.{dataset}")

    def how_to_get(self, dataset: str) -> str:
        return (
            f"{KNOWN[dataset].title} is unavailable, for datasets.{dataset} has no source in "
            f"{FOLDER.as_posix()}/params.yaml. {KNOWN[dataset].how_to_get}"
        )

    def sizes(self, dataset: str) -> list[tuple[int, int]]:
        return sorted({e.params.train.size for e in self.experiments if e.dataset == dataset})
