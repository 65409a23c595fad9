"""Encoders from timm, with or without pretrained weights."""

from pathlib import Path
from typing import Any

import timm
from timm.models import load_state_dict

from lesionseg.errors import UserError


def create_encoder(architecture: str, weights: str | Path | None, **options: Any) -> Any:
    """`weights` is timm's name for them, a file, or None for a random start."""
    if weights is None:
        return timm.create_model(architecture, **options)
    if isinstance(weights, Path):
        options["pretrained_cfg_overlay"] = {"file": str(weights)}
    elif weights in (known := timm.list_pretrained(f"{architecture}.*")):
        architecture = weights
    else:
        raise UserError(
            f"train.pretrained: '{weights}' is neither a file nor one of timm's weights for this "
            f"encoder: {', '.join(known)}."
        )
    try:
        encoder = timm.create_model(architecture, pretrained=True, **options)
        if isinstance(weights, Path):
            _require_every_parameter(encoder, weights)
        return encoder
    except Exception as error:  # the hub, the network and each file format raise their own
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"The pretrained weights '{weights}' could not be loaded: {cause}\nSet "
            "train.pretrained to a file that holds them, to another of timm's names, or to false "
            "for a random start."
        ) from None


def _require_every_parameter(encoder: Any, file: Path) -> None:
    """Without the classifier, timm loads whatever fits and leaves the rest random."""
    # As a feature extractor, a network renames `stages.0` to `stages_0`.
    held = {name.replace("_", ".") for name in load_state_dict(str(file))}
    if missing := [n for n, _ in encoder.named_parameters() if n.replace("_", ".") not in held]:
        raise ValueError(
            f"{len(missing)} of the encoder's tensors, such as {min(missing)}, are not in it"
        )
