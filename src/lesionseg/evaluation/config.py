"""The `evaluate` section of params.yaml."""

from pydantic import Field

from lesionseg.schema import Section


class EvaluateConfig(Section):
    threshold: float = Field(0.5, gt=0, lt=1)
