"""The networks by name, and the `model` section of params.yaml. Importing this loads no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeFloat, PositiveInt, ValidationInfo, field_validator

from lesionseg.schema import Section, check_names


class ResCDDNetOptions(Section):
    csab: bool = True
    mscb: bool = True
    dbb: bool = True
    key_reduction: int = Field(8, ge=1, le=2048)
    branch_width: int = Field(256, ge=1)


class MSFANetOptions(Section):
    rates: list[PositiveInt] = Field([1, 3, 6, 9, 12], min_length=5, max_length=5)
    width: int = Field(16, ge=2)
    dropout: float = Field(0.1, ge=0, lt=1)
    auxiliary_weights: list[NonNegativeFloat] = Field([0.2] * 3, min_length=3, max_length=3)


class BiONetOptions(Section):
    iterations: int = Field(1, ge=1)


@dataclass(frozen=True)
class Network:
    module: str
    builder: str
    options: type[Section] = Section
    # Heights and widths must be multiples of this.
    stride: int = 32
    # timm's name for the encoder's weights, and the paper's choice if that is another.
    weights: str | None = None
    paper_weights: str | None = None


def _ours(module: str, builder: str, **details: Any) -> Network:
    return Network(f"lesionseg.models.{module}", builder, **details)


NETWORKS = {
    "atto-fpn": _ours("convnext_fpn", "AttoFPN", weights="convnext_atto.d2_in1k"),
    "convnext-fpn": _ours("convnext_fpn", "ConvNeXtFPN", weights="convnext_tiny.fb_in22k"),
    "res-cdd-net": _ours(
        "res_cdd_net",
        "ResCDDNet",
        options=ResCDDNetOptions,
        weights="resnext50_32x4d.a1h_in1k",
        paper_weights="resnext50_32x4d.tv_in1k",
    ),
    "msfa-net": _ours("msfa_net", "MSFANet", options=MSFANetOptions, stride=1),
    "unet": _ours("unet", "UNet", stride=16),
    "unet++": _ours("unet_plus_plus", "UNetPlusPlus", stride=16),
    "ce-net": _ours("ce_net", "CENet", weights="resnet34.tv_in1k"),
    "bio-net": _ours("bio_net", "BiONet", options=BiONetOptions),
    "deeplabv3+": _ours("deeplab", "DeepLab", stride=16, weights="xception65.tf_in1k"),
    "transunet": _ours(
        "transunet", "TransUNet", stride=16, weights="vit_base_r50_s16_224.orig_in21k"
    ),
    "swin-unet": _ours("swin_unet", "SwinUnet", weights="swin_tiny_patch4_window7_224.ms_in1k"),
    "utnet": _ours("utnet", "UTNet", stride=16),
}


class ModelConfig(Section):
    name: str = "res-cdd-net"
    options: dict[str, Any] = Field({}, validate_default=True)

    @field_validator("name")
    @classmethod
    def _known_or_a_file(cls, name: str) -> str:
        if not name.endswith(".py"):
            check_names("network", [name], NETWORKS)
        elif not Path(name).is_file():
            raise ValueError(f"the network's file {name} does not exist in {Path.cwd()}.")
        return name

    @field_validator("options")
    @classmethod
    def _options_of_the_network(
        cls, options: dict[str, Any], info: ValidationInfo
    ) -> dict[str, Any]:
        # params.yaml lists every network's options as null, so that `-S` can set them.
        known = {key for row in NETWORKS.values() for key in row.options.model_fields}
        options = {
            key: value for key, value in options.items() if value is not None or key not in known
        }
        network = NETWORKS.get(info.data.get("name", ""))
        return network.options.model_validate(options).model_dump() if network else options

    @property
    def is_file(self) -> bool:
        return self.name not in NETWORKS

    @property
    def network(self) -> Network:
        return (
            Network(self.name, "build", weights="its own") if self.is_file else NETWORKS[self.name]
        )
