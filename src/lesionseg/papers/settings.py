"""What pipelines/papers/params.yaml and experiments.yaml may hold."""

from collections import Counter
from typing import Annotated, Any

from pydantic import Field, StringConstraints, model_validator

from lesionseg.models.config import NETWORKS
from lesionseg.papers.layouts import LAYOUTS
from lesionseg.schema import Section, check_names, one_of
from lesionseg.training.recipes import RECIPES

Key = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9_-]*$")]  # it names a DVC stage
THRESHOLD = "threshold"  # the row that has no network
_STAGES = ("fingerprint", "download", "prepare", "train", "score", "profile", "intensity", "report")


class Row(Section):
    title: str
    group: Annotated[str, one_of("group", ("extra",))] = "extra"
    model: dict[str, Any] = {}
    train: dict[str, Any] = {}
    reference: bool = False  # whether the other rows of its tables are compared with it


class NetworkRow(Row):
    group: Annotated[str, one_of("group", ("compared", "proposed", "ours"))]


class VariantRow(Row):
    group: Annotated[str, one_of("group", ("ablation", "loss", "rates", "msfa", "msfa-compared"))]
    data: Annotated[str, one_of("dataset", ("isic2017", "isic2018"))]


class OwnTable(Section):
    title: str
    data: Key
    rows: tuple[Key, ...] = Field(min_length=1)
    reference: Key | None = None
    costs: bool = False  # in place of scores

    @model_validator(mode="after")
    def _rows_are_sound(self) -> "OwnTable":
        if self.reference:
            check_names("reference row", [self.reference], self.rows)
        if len(set(self.rows)) < len(self.rows):
            raise ValueError("`rows` names a row twice. Remove one.")
        return self


class Rows(Section):
    networks: dict[Key, NetworkRow] = {}
    variants: dict[Key, VariantRow] = {}
    extras: dict[Key, Row] = {}
    tables: dict[Key, OwnTable] = {}

    @property
    def by_key(self) -> dict[str, Row]:
        return {**self.networks, **self.variants, **self.extras}

    @model_validator(mode="after")
    def _names_are_distinct(self) -> "Rows":
        keys = Counter([THRESHOLD, *self.networks, *self.variants, *self.extras])
        if taken := [key for key, count in keys.items() if count > 1]:
            raise ValueError(f"another row already has the key '{taken[0]}'. Rename one.")
        for name, table in self.tables.items():
            if name in LAYOUTS or name.partition("-")[0] in _STAGES:
                raise ValueError(f"tables.{name}: the pipeline uses that name. Choose another.")
            check_names(f"row of tables.{name},", table.rows, self.by_key)
        return self


class Budget(Section):
    generated: bool = False
    recipes: dict[Annotated[str, one_of("recipe", RECIPES)], dict[str, Any]] = {}
    networks: dict[Annotated[str, one_of("network", NETWORKS)], dict[str, Any]] = {}


class Settings(Section):
    budget: str = "smoke"
    seeds: int = Field(1, ge=1)
    datasets: dict[
        Key, dict[str, Any] | None
    ] = {}  # each is a `data` section, and may add a `note`
    diagnoses: list[str] = []
    budgets: dict[str, Budget]

    @model_validator(mode="after")
    def _budget_exists(self) -> "Settings":
        check_names("budget", [self.budget], self.budgets)
        return self
