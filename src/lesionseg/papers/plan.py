"""The papers' experiments: read from pipelines/papers, and resolved under the chosen budget."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.config import Params, load_params, read_yaml, validated
from lesionseg.data.config import DataConfig
from lesionseg.data.datasets import DATASETS as KNOWN
from lesionseg.errors import UserError, unknown
from lesionseg.papers.layouts import LAYOUTS, OPTIONS_OF_LABEL, Layout
from lesionseg.papers.settings import OwnTable, Row, Rows, Settings
from lesionseg.study import Study
from lesionseg.tracking.config import TrackingConfig

FOLDER = Path("pipelines/papers")
TEMPLATE = Path(__file__).parent / "template"
FILES = ("params", "experiments", "published")
TRAINED_ON = ("isic2016", "isic2017", "isic2018")
DATASETS = (*TRAINED_ON, "ph2")
# Where each of the `networks` is scored, and what it is trained on for that.
NETWORK_DATA = {"isic2017": "isic2017", "isic2016": "isic2016", "ph2": "isic2017"}
_SETTINGS, _ROWS = (f"{FOLDER.as_posix()}/{name}.yaml" for name in FILES[:2])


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
    if not folder.is_dir():
        raise UserError(f"{folder} is missing. In a study, `lesionseg papers init` makes it.")
    return {name: read_yaml(folder / f"{name}.yaml") for name in FILES}


class Plan:
    """`files` has the content of each of FILES. A row that no table can use is refused here."""

    def __init__(self, files: Mapping[str, Any], study: Study, tracking: TrackingConfig) -> None:
        self.files, self.study, self.tracking = files, study, tracking
        self.settings = validated(Settings, files["params"], _SETTINGS)
        self.budget = self.settings.budgets[self.settings.budget]
        self.declared = rows = validated(Rows, files["experiments"], _ROWS)
        self.experiments = [
            *(
                self._resolve(key, row, dataset, trained_on)
                for dataset, trained_on in NETWORK_DATA.items()
                for key, row in rows.networks.items()
            ),
            *(self._resolve(key, row, row.data, row.data) for key, row in rows.variants.items()),
        ]
        if not self.experiments and not rows.tables:
            raise UserError(f"{_ROWS} has no rows. Delete it, and run `lesionseg papers init`.")
        self.tables = {name: self._with_rows(name, layout) for name, layout in LAYOUTS.items()}
        self._require_a_table_for_each_row()
        self.tables = {n: one for n, one in self.tables.items() if one.rows or not one.groups}
        self.tables |= {name: self._own(name, table) for name, table in rows.tables.items()}
        for dataset in self.settings.datasets:
            self.data(dataset)

    @classmethod
    def of_study(cls, root: Path, budget: str | None = None) -> "Plan":
        files, params = read_files(root / FOLDER), root / "params.yaml"
        if budget:
            files["params"] = validated(Settings, files["params"], _SETTINGS).model_dump()
            files["params"]["budget"] = budget
        values = read_yaml(params)
        section = values.get("tracking") if isinstance(values, dict) else values
        return cls(files, Study.of(params), validated(TrackingConfig, section or {}, params))

    def _resolve(self, key: str, row: Row, dataset: str, trained_on: str) -> Experiment:
        def params(train: dict[str, Any], where: str) -> Params:
            values = {"model": row.model, "train": train, "tracking": self.tracking.model_dump()}
            return load_params(values, self.study, f"{_ROWS}, row '{key}'{where}")

        train = ({} if row.train.get("start_from") else {"recipe": "paper"}) | row.train
        unreduced = params(train, "")
        train |= self.budget.recipes.get(unreduced.train.recipe, {})
        train |= self.budget.networks.get(unreduced.model.name, {})
        reduced = params(train, f", under the budget '{self.settings.budget}'")
        title = f"{row.title} (ours)" if row.group == "ours" else row.title
        return Experiment(key, title, row.group, dataset, trained_on, reduced, unreduced)

    def _with_rows(self, name: str, layout: Layout) -> Layout:
        rows = self.of_groups(layout.dataset, *layout.groups)
        options = OPTIONS_OF_LABEL.get(layout.label, ())
        for row in rows:
            if missing := [key for key in options if key not in row.params.model.options]:
                raise UserError(
                    f"{_ROWS}, row '{row.key}': the group '{row.group}' is in {name}, which shows "
                    f"each row's {', '.join(missing)}, and {row.params.model.name} has no such "
                    "option. Put the row in another group, or in a table of your own."
                )
        published = [row.key for row in rows if row.group != "ours"]
        usual = published[:1] if layout.against_first else published[-1:]
        keys = tuple(row.key for row in rows)
        return layout.of(keys, self._reference(name, keys, usual))

    def _reference(self, table: str, keys: Sequence[str], usual: Sequence[str] = ()) -> str:
        marked = [key for key in keys if self.declared.by_key[key].reference]
        if len(marked) > 1:
            raise UserError(
                f"{_ROWS}: {' and '.join(marked)} are in {table}, and each has `reference: true`. "
                "Keep it for one."
            )
        return next(iter([*marked, *usual, *keys[-1:]]), "")

    def _require_a_table_for_each_row(self) -> None:
        for key, row in self.declared.variants.items():
            if not any(key in layout.rows for layout in self.tables.values()):
                wanted = next(one.dataset for one in LAYOUTS.values() if row.group in one.groups)
                raise UserError(
                    f"{_ROWS}, row '{key}': the tables of the group '{row.group}' are on {wanted}, "
                    f"and its data is {row.data}. Change that, or use a table of your own."
                )

    def _own(self, name: str, table: OwnTable) -> Layout:
        """A row that the papers' tables already run on this data is shared with them."""
        known = {e.key for e in self.experiments if e.dataset == table.data}
        for key in (key for key in table.rows if key not in known):
            self._require_training_images(name, table.data)
            row = self.declared.by_key[key].model_copy(update={"group": "extra"})
            self.experiments.append(self._resolve(key, row, table.data, table.data))
        layout = Layout(table.title, "costs" if table.costs else "scores", dataset=table.data)
        return layout.of(table.rows, table.reference or self._reference(name, table.rows))

    def _require_training_images(self, table: str, dataset: str) -> None:
        config = self._given_data(dataset)
        if config is None:
            raise UserError(f"{_ROWS}, tables.{table}: {self.how_to_get(dataset)}")
        role = config.roles[0]
        if {part.split for part in role.parts} == {"test"} and not role.is_resplit:
            raise UserError(
                f"{_ROWS}, tables.{table}: {dataset} has only test images. To train on a part of "
                f"it, list it again in {_SETTINGS}, such as `divided: {{name: {config.name}, "
                "source: PATH, split: random}`, and use that."
            )

    def seeded(self, experiment: Experiment) -> list[Params]:
        """The settings of each of its trainings."""
        params = experiment.params
        # The key comes first, since MLflow cuts long names short and rows may share a title.
        row = f"{experiment.key} on {experiment.trained_on}"
        about = f"{row}: {experiment.title}, {self.settings.budget} budget"
        return [
            params.model_copy(
                update={
                    "train": params.train.model_copy(update={"seed": seed}),
                    "tracking": self.tracking.model_copy(
                        update={"run_name": f"{about}, seed {seed}"}
                    ),
                }
            )
            for seed in range(params.train.seed, params.train.seed + self.settings.seeds)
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
        if name in self.tables:
            return self.tables[name]
        if name in LAYOUTS:
            groups = " or ".join(LAYOUTS[name].groups)
            raise UserError(f"{_ROWS} has no row for {name}. Add one to the group {groups}.")
        raise UserError(unknown("table", name, self.tables))

    def rows(self, layout: Layout) -> list[Experiment]:
        return [self.find(key, layout.dataset) for key in layout.rows]

    def needed(
        self, tables: Collection[str], kinds: Collection[str] = ("scores", "costs")
    ) -> list[Experiment]:
        """Those that must be trained and scored for the tables of these kinds."""
        layouts = [layout for layout in map(self.table, tables) if layout.kind in kinds]
        rows = {(layout.dataset, key) for layout in layouts for key in layout.rows}
        return [e for e in self.experiments if (e.dataset, e.key) in rows]

    def datasets(self, tables: Collection[str]) -> list[str]:
        """Those that must be prepared for these tables."""
        counted = any(self.table(name).kind == "splits" for name in tables)
        used = {name for e in self.needed(tables) for name in (e.dataset, e.trained_on)}
        return sorted(used | set(NETWORK_DATA if counted else ()))

    def data(self, dataset: str) -> DataConfig | None:
        """None if the dataset is unavailable."""
        config = self._given_data(dataset)
        if config and self.budget.generated:
            return DataConfig.model_validate({"seed": [*DATASETS, dataset].index(dataset)})
        return config

    def _given_data(self, dataset: str) -> DataConfig | None:
        if dataset not in (known := {*KNOWN, *self.settings.datasets}):
            raise UserError(
                f"{unknown('dataset', dataset, sorted(known))} Or add it to {_SETTINGS}."
            )
        # Rows are compared on the test split, so cross-validation would only multiply the work.
        values = {"name": dataset, "folds": 0} | (self.settings.datasets.get(dataset) or {})
        values.pop("note", None)
        if dataset in KNOWN and KNOWN[dataset].how_to_get and not values.get("source"):
            return None
        if values["name"] == dataset and dataset not in KNOWN:
            raise UserError(
                f"{_SETTINGS}, datasets: {unknown('dataset', dataset, KNOWN)} For your own "
                "images, add `name: custom` to the entry."
            )
        return validated(DataConfig, values, self.entry(dataset))

    def entry(self, dataset: str) -> str:
        """Where a user finds a dataset's settings."""
        return f"{_SETTINGS}, datasets.{dataset}"

    def described(self, dataset: str, description: str) -> str:
        """What `prepare` says of a dataset, with the user's note."""
        note = (self.settings.datasets.get(dataset) or {}).get("note")
        return f"{description} ({note})" if note and not self.budget.generated else description

    def how_to_get(self, dataset: str) -> str:
        return (
            f"{KNOWN[dataset].title} is unavailable, for datasets.{dataset} has no source in "
            f"{_SETTINGS}. {KNOWN[dataset].how_to_get}"
        )

    def sizes(self, dataset: str) -> list[tuple[int, int]]:
        """A dataset that no row uses is still counted, at the smallest size."""
        used = {e.params.train.size for e in self.experiments if e.dataset == dataset}
        return sorted(used) or [(64, 64)]
