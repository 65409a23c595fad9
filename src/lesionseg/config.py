"""params.yaml, read and checked as a whole."""

from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError

from lesionseg.data.config import DataConfig
from lesionseg.errors import Problems, UserError
from lesionseg.evaluation.config import EvaluateConfig, PromoteConfig
from lesionseg.models.config import ModelConfig
from lesionseg.schema import Section
from lesionseg.study import Study
from lesionseg.tracking.config import RegisterConfig, TrackingConfig
from lesionseg.training.config import TrainConfig
from lesionseg.training.recipes import EVALUATION, RECIPES, settings_of_network


class Params(Section):
    data: DataConfig
    model: ModelConfig
    train: TrainConfig
    evaluate: EvaluateConfig
    tracking: TrackingConfig
    registration: RegisterConfig = Field(alias="register")  # pydantic's classes have a `register`
    promote: PromoteConfig

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {key: {} for key in cls.key_names()}

    @field_validator("train", mode="before")
    @classmethod
    def _recipe_follows_the_network(cls, train: Any, info: ValidationInfo) -> Any:
        if isinstance(train, dict) and "model" in info.data:
            return _with_defaults(train, settings_of_network(info.data["model"].name, train))
        return train

    @field_validator("evaluate", mode="before")
    @classmethod
    def _evaluation_follows_the_recipe(cls, evaluate: Any, info: ValidationInfo) -> Any:
        if isinstance(evaluate, dict) and "train" in info.data:
            return _with_defaults(evaluate, EVALUATION.get(info.data["train"].recipe, {}))
        return evaluate

    @model_validator(mode="after")
    def _size_suits_the_network(self) -> "Params":
        stride = self.model.network.stride
        nearest = [round(side / stride) * stride for side in self.train.size]
        if nearest != list(self.train.size):
            raise ValueError(
                f"train.size is {list(self.train.size)}, and {self.model.name} needs multiples of "
                f"{stride}. The nearest is {nearest}."
            )
        return self

    @model_validator(mode="after")
    def _named_weights_are_used(self) -> "Params":
        weights = self.train.pretrained
        if weights in (True, False, "paper") or self.train.start_from:
            return self
        if self.model.is_file:
            raise ValueError(
                f"train.pretrained names weights, but {self.model.name} loads its own. Set it to "
                "true or false, and hand the file to its build() through model.options."
            )
        if self.model.network.weights is None:
            raise ValueError(
                f"train.pretrained names weights, but {self.model.name} has no pretrained encoder. "
                "Set it to null. To go on from a trained model, use train.start_from."
            )
        return self


def _with_defaults(values: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    values = values or {}
    if not isinstance(values, dict):
        raise UserError(f"The settings hold {values!r} where a section of keys belongs.")
    return values | {key: value for key, value in defaults.items() if values.get(key) is None}


def read_yaml(path: Path) -> Any:
    if not path.is_file():
        raise UserError(
            f"{path} is missing. Work in a study folder; `lesionseg init DIR` makes one."
        )
    return parse_yaml(path, where=path)


def parse_yaml(source: Path | str, where: object) -> Any:
    try:
        # The parser that DVC uses: it refuses a repeated key, and reads 1e-4 as a number.
        values = YAML(typ="safe").load(source)
    except YAMLError as error:
        cause = str(error).partition("To suppress this check")[0].strip()
        raise UserError(f"{where} is not valid YAML: {cause}") from None
    return {} if values is None else values


def validated[SectionType: Section](
    section: type[SectionType], values: Any, where: object
) -> SectionType:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        raise Problems(str(where), map(_explain, error.errors())) from None


def read_params(path: Path) -> Params:
    return load_params(read_yaml(path), Study.of(path), path)


def load_params(values: Any, study: Study, where: object) -> Params:
    """A fine-tuned model takes whatever is left unset from its parent."""
    train = values.get("train") if isinstance(values, dict) else None
    if not (isinstance(train, dict) and train.get("start_from")):
        return validated(Params, values, where)
    from lesionseg.steps.open_model import open_model

    # First the two keys that lead to the parent. The others can be judged only beside it.
    leads = {"train": {"start_from": train["start_from"]}, "tracking": values.get("tracking")}
    way = validated(Params, leads, where)
    parent = open_model(str(way.train.start_from), study, way.tracking).manifest
    # A bundle may come from anyone, so it cannot choose code to run.
    if parent.model.name.endswith(".py") and not _with_defaults(values.get("model"), {}).get(
        "name"
    ):
        raise UserError(
            f"{where}: train.start_from was built by the file {parent.model.name}. Set model.name "
            "to your copy of that file."
        )
    model = _with_defaults(values.get("model"), {"name": parent.model.name})
    if Path(str(model["name"])).name != Path(parent.model.name).name:
        raise UserError(
            f"{where}: train.start_from holds the network {parent.model.name}, and model.name is "
            f"{model['name']}. To fine-tune, set model.name to null. To train {model['name']} "
            "afresh, set train.start_from to null and train.recipe to quick."
        )
    model["options"] = _with_defaults(model.get("options"), parent.model.options)
    recipe = parent.training.train
    train = _with_defaults(train, {"recipe": "fine-tune", "size": recipe.size})
    members = RECIPES.get(str(train["recipe"]), {}).get("members", 1)
    inherited = {
        "model": model,
        "train": _with_defaults(train, {"members": max(members, recipe.members)}),
        "evaluate": _with_defaults(values.get("evaluate"), {"flips": parent.flips or None}),
    }
    return validated(Params, values | inherited, where)


def _explain(error: Any) -> str:
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    else:
        message = f"found {error['input']!r}. {error['msg']}."
    key = ".".join(map(str, error["loc"]))
    return f"{key}: {message}" if key else message
