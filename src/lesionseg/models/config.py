"""The networks by name, and the `model` section of params.yaml. Importing this loads no torch."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from lesionseg.schema import Section, one_of


class ResCDDNetOptions(Section):
    csab: bool = True
    mscb: bool = True
    dbb: bool = True
    key_reduction: int = Field(8, ge=1, le=2048)
    branch_width: int = Field(256, ge=1)


@dataclass(frozen=True)
class Network:
    module: str
    builder: str
    options: type[Section] = Section
    # Heights and widths must be multiples of this.
    stride: int = 32
    # timm's names for the encoder's weights: our choice, and the paper's.
    weights: str | None = None
    paper_weights: str | None = None


NETWORKS = {
    "res-cdd-net": Network(
        "lesionseg.models.res_cdd_net",
        "ResCDDNet",
        ResCDDNetOptions,
        weights="resnext50_32x4d.a1h_in1k",
        paper_weights="resnext50_32x4d.tv_in1k",
    ),
}


class ModelConfig(Section):
    name: Annotated[str, one_of("network", NETWORKS)] = "res-cdd-net"
    options: SerializeAsAny[Section] = Field(default={}, validate_default=True)

    @field_validator("options", mode="before")
    @classmethod
    def _options_of_the_network(cls, options: Any, info: ValidationInfo) -> Section:
        if "name" not in info.data:
            return Section()
        if isinstance(options, dict):
            # params.yaml lists every network's options as null, so that `-S` can set them.
            known = {key for row in NETWORKS.values() for key in row.options.model_fields}
            options = {k: v for k, v in options.items() if v is not None or k not in known}
        return NETWORKS[info.data["name"]].options.model_validate(options)

    @property
    def network(self) -> Network:
        return NETWORKS[self.name]
