"""The `evaluate` and `promote` sections of params.yaml."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool

from lesionseg.schema import Section


def _probability_or_auto(value: object) -> object:
    if value != "auto" and not (isinstance(value, float) and 0 < value < 1):
        raise ValueError(f"found {value!r}. Give a number between 0 and 1, or auto.")
    return value


class EvaluateConfig(Section):
    threshold: Annotated[float | Literal["auto"], BeforeValidator(_probability_or_auto)] = 0.5
    flips: StrictBool = False


class PromoteConfig(Section):
    floor: float = Field(0.70, ge=0, le=1)
    margin: float = Field(0.01, ge=0, le=1)
    min_images: int = Field(20, ge=2)
