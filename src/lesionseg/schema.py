"""The base of every section of params.yaml."""

from collections.abc import Collection, Iterable
from typing import Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationInfo,
    field_validator,
    model_validator,
)

from lesionseg.errors import unknown


def check_names(kind: str, found: Iterable[object], choices: Collection[str]) -> None:
    mistakes = [unknown(kind, str(name), choices) for name in found if name not in choices]
    if mistakes:
        raise ValueError(" Also, ".join(mistakes))


def one_of(kind: str, choices: Collection[str]) -> AfterValidator:
    def check(name: str) -> str:
        check_names(kind, [name], choices)
        return name

    return AfterValidator(check)


class Section(BaseModel):
    """Refuses unknown keys. A key set to null takes its default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        check_names("key", values, cls.key_names())
        given = {key: value for key, value in values.items() if value is not None}
        return cls.defaults_for(given) | given

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_a_number(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation in (
            int,
            float,
        ):
            raise ValueError(f"found {value}, where a number is needed.")
        return value

    @classmethod
    def key_names(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Defaults that depend on other keys of the section."""
        return {}
