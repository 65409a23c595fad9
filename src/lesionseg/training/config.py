"""The `train` section of params.yaml."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, StrictBool, field_validator, model_validator

from lesionseg.models.config import Network
from lesionseg.schema import Section, one_of
from lesionseg.study import Study
from lesionseg.system.files import hash_file
from lesionseg.system.secrets import secret_in
from lesionseg.training.recipes import RECIPES

Side = Annotated[int, Field(ge=64, le=2048)]


class TrainConfig(Section):
    """A recipe, with any key that is set beside it taking precedence."""

    recipe: Annotated[str, one_of("recipe", RECIPES)] = "demo"
    seed: int = Field(0, ge=0, lt=2**32)
    size: tuple[Side, Side]
    pretrained: StrictBool | str
    start_from: str | None = None
    members: int = Field(ge=1, le=10)
    epochs: int = Field(ge=1)
    min_epoch_size: int = Field(ge=0)
    batch_size: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    rate_factors: list[tuple[str, NonNegativeFloat]] = []
    freeze_batch_norm: bool = False
    beta1: float = Field(ge=0, lt=1)
    weight_decay: float = Field(ge=0)
    schedule: Annotated[str, one_of("schedule", ("one-cycle", "halving", "lraa"))]
    lraa_decay: float | None = Field(None, gt=0, le=1)
    lraa_floor: float = Field(0.01, gt=0, le=1)
    bce_weight: float = Field(ge=0)
    dice_weight: float = Field(ge=0)
    lovasz_weight: float = Field(0, ge=0)
    augmentation: Annotated[
        str,
        one_of(
            "augmentation", ("none", "paper", "msfa", "strong", "clinics", "light-scenes", "scenes")
        ),
    ]
    device: Annotated[str, one_of("device", ("auto", "cpu", "cuda"))] = "auto"
    precision: Annotated[str, one_of("precision", ("auto", "fp32", "bf16", "fp16"))] = "auto"
    compile: bool = False
    half_weights: bool = False

    @classmethod
    def defaults_for(cls, given: dict[str, Any]) -> dict[str, Any]:
        return RECIPES.get(str(given.get("recipe")), RECIPES["demo"])

    @field_validator("pretrained", "start_from")
    @classmethod
    def _holds_no_secret(cls, place: bool | str) -> bool | str:
        if isinstance(place, str) and "://" in place and (secret := secret_in(place)):
            raise ValueError(f"it holds {secret}, which dvc.lock would keep. Give a local copy.")
        return place

    @model_validator(mode="after")
    def _has_a_loss(self) -> "TrainConfig":
        if not any(self.loss_weights):
            raise ValueError("bce_weight, dice_weight and lovasz_weight are all 0. Raise one.")
        return self

    @property
    def loss_weights(self) -> tuple[float, float, float]:
        return self.bce_weight, self.dice_weight, self.lovasz_weight

    def of_member(self, number: int) -> "TrainConfig":
        """Far apart, so that the ensembles of neighbouring seeds share no member."""
        return self.model_copy(update={"seed": (self.seed + number * 2**28) % 2**32})

    def encoder_weights(self, network: Network, study: Study) -> str | Path | None:
        """timm's name for the weights that `pretrained` asks for, or their file."""
        if self.pretrained is False or network.weights is None:
            return None
        if self.pretrained is True:
            return network.weights
        if self.pretrained == "paper":
            return network.paper_weights or network.weights
        if self.pretrained.startswith("s3://"):
            from lesionseg.system.storage import fetch_file

            return fetch_file(self.pretrained, study.state / "weights")
        file = study.resolve(self.pretrained)
        return file if file.is_file() else self.pretrained

    def weights_identity(self, network: Network, study: Study) -> str | None:
        """The name of those weights, or their file's checksum."""
        weights = self.encoder_weights(network, study)
        return hash_file(weights) if isinstance(weights, Path) else weights
