"""The recipes: named defaults for the `train` and `evaluate` sections."""

from typing import Any

_PAPER = {
    "size": (192, 256),
    "pretrained": "paper",
    "members": 1,
    "epochs": 150,
    "min_epoch_size": 0,
    "batch_size": 8,
    "learning_rate": 2e-4,
    "beta1": 0.5,
    "weight_decay": 0,
    "schedule": "halving",
    "bce_weight": 1,
    "dice_weight": 0.5,
    "augmentation": "paper",
}
_MSFA_PAPER = _PAPER | {
    "size": (224, 224),
    "learning_rate": 1e-3,
    "beta1": 0.9,
    "schedule": "lraa",
    "dice_weight": 0,
    "augmentation": "msfa",
}
_QUICK = {
    "size": (128, 160),
    "pretrained": True,
    "members": 1,
    "epochs": 12,
    "min_epoch_size": 400,
    "batch_size": 16,
    "learning_rate": 1e-3,
    "beta1": 0.9,
    "weight_decay": 0.05,
    "schedule": "one-cycle",
    "bce_weight": 1,
    "dice_weight": 1,
    "augmentation": "strong",
}
_DEMO = _QUICK | {
    "size": (96, 128),
    "pretrained": False,
    "epochs": 5,
    "min_epoch_size": 0,
    "batch_size": 8,
}
_BEST = _QUICK | {"members": 2, "epochs": 16, "augmentation": "clinics"}
# About 100 steps for a few dozen images. The size and the members come from the parent.
_FEW_IMAGES = {
    "epochs": 4,
    "min_epoch_size": 200,
    "batch_size": 8,
    "learning_rate": 3e-4,
    "freeze_batch_norm": True,
}
_FINE_TUNE = _QUICK | _FEW_IMAGES
RECIPES: dict[str, dict[str, Any]] = {
    "demo": _DEMO,
    "quick": _QUICK,
    "best": _BEST,
    "fine-tune": _FINE_TUNE,
    "paper": _PAPER,
    "msfa-paper": _MSFA_PAPER,
}
# The recipes' defaults for the `evaluate` section.
EVALUATION: dict[str, dict[str, Any]] = {
    "quick": {"threshold": "auto"},
    "fine-tune": {"threshold": "auto"},
    "best": {"threshold": "auto", "flips": True},
}

_CONVNEXT_FACTORS = [
    # On a CPU, the gradients of these would take two fifths of each step.
    ("*.conv_dw.*", 0),
    ("encoder.stem*", 0),
    ("encoder.stages_0.*", 0),
    # The earlier a stage, the more general its features, and the less they should move.
    ("encoder.stages_1.*", 0.064),
    ("encoder.stages_2.*", 0.16),
    ("encoder.stages_3.*", 0.4),
]
_CONVNEXT = {
    "epochs": 16,
    "rate_factors": _CONVNEXT_FACTORS,
    "bce_weight": 0.5,
    "dice_weight": 0,
    "lovasz_weight": 1,
    "augmentation": "clinics",
}
_ATTO = _CONVNEXT | {"size": (128, 128), "learning_rate": 2.5e-3, "augmentation": "light-scenes"}
_BY_NETWORK: dict[str, dict[str, dict[str, Any]]] = {
    "quick": {"convnext-fpn": _CONVNEXT, "atto-fpn": _ATTO | {"epochs": 7}},
    "best": {"convnext-fpn": _CONVNEXT, "atto-fpn": _ATTO},
    "fine-tune": {
        "convnext-fpn": _CONVNEXT | _FEW_IMAGES,
        "atto-fpn": _ATTO | _FEW_IMAGES | {"learning_rate": 1e-3},
    },
    # Res-CDD-Net's Table 2, and MSFA-Net's own paper.
    "paper": {
        "unet": {"batch_size": 6},
        "transunet": {"batch_size": 6, "size": (224, 224)},
        "swin-unet": {"batch_size": 6, "size": (224, 224)},
        "utnet": {"batch_size": 6, "size": (256, 256)},
        "msfa-net": _MSFA_PAPER,
    },
}


def settings_of_network(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """Where the recipe that is named in `given` differs for this network."""
    settings = _BY_NETWORK.get(str(given.get("recipe")), {}).get(name, {})
    if given.get("pretrained") is False and not given.get("start_from"):
        return settings | {"rate_factors": []}  # random weights have nothing worth keeping
    return settings
