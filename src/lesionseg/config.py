"""params.yaml, read and checked as a whole."""

from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from lesionseg.data.config import DataConfig
from lesionseg.errors import Problems, UserError
from lesionseg.evaluation.config import EvaluateConfig
from lesionseg.models.config import ModelConfig
from lesionseg.schema import Section
from lesionseg.tracking.config import RegisterConfig, TrackingConfig
from lesionseg.training.config import TrainConfig


class Params(Section):
    data: DataConfig
    model: ModelConfig
    train: TrainConfig
    evaluate: EvaluateConfig
    tracking: TrackingConfig
    registration: RegisterConfig = Field(alias="register")  # pydantic's classes have a `register`

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {key: {} for key in cls.key_names()}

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


def read_params(path: Path) -> Params:
    if not path.is_file():
        raise UserError(
            f"{path} is missing. Work in a study folder; `lesionseg init DIR` makes one."
        )
    try:
        # The parser that DVC uses: it refuses a repeated key, and reads 1e-4 as a number.
        values = YAML(typ="safe").load(path)
    except YAMLError as error:
        cause = str(error).partition("To suppress this check")[0].strip()
        raise UserError(f"{path} is not valid YAML: {cause}") from None
    try:
        return Params.model_validate({} if values is None else values)
    except ValidationError as error:
        raise Problems(str(path), map(_explain, error.errors())) from None


def _explain(error: Any) -> str:
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    else:
        message = f"found {error['input']!r}. {error['msg']}."
    key = ".".join(map(str, error["loc"]))
    return f"{key}: {message}" if key else message
