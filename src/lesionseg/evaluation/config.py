"""The `evaluate` and `promote` sections of params.yaml."""

from pydantic import Field

from lesionseg.schema import Section


class EvaluateConfig(Section):
    threshold: float = Field(0.5, gt=0, lt=1)


class PromoteConfig(Section):
    floor: float = Field(0.70, ge=0, le=1)
    margin: float = Field(0.01, ge=0, le=1)
    min_images: int = Field(20, ge=2)
