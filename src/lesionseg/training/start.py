"""Where a training starts, and what it inherits from a parent."""

import torch

from lesionseg.data.store import Store
from lesionseg.data.subset import fold_count
from lesionseg.errors import UserError
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.scoring import score_logits
from lesionseg.inference.seen import seen_images
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import Segmenter
from lesionseg.study import Study
from lesionseg.system.devices import Hardware
from lesionseg.training.config import TrainConfig


def starting_model(
    network: ModelConfig, config: TrainConfig, study: Study, parent: Bundle | None, member: int
) -> Segmenter:
    torch.manual_seed(config.seed)
    if parent is None:
        model = segmenter.build(network, config.encoder_weights(network.network, study))
        if network.is_file:
            segmenter.require_logits(model, config.size)
        return model
    inherited = ModelConfig(name=network.name, options=parent.manifest.model.options)
    if inherited != network:
        raise UserError(
            f"train.start_from has the options {inherited.options}, and model.options asks for "
            f"{network.options}. Set them to null, and they follow the parent."
        )
    members = segmenter.load_members(network, parent.file(layout.WEIGHTS))
    if len(members) > config.members:
        raise UserError(
            f"train.start_from is an ensemble of {len(members)}, and train.members is "
            f"{config.members}. Raise it, so that no member is dropped."
        )
    return members[member % len(members)]


def parent_jaccards(
    network: ModelConfig, parent: Bundle | None, validation: Store, hardware: Hardware
) -> list[float]:
    """None at another input size, which would handicap the parent."""
    if parent is None or parent.size != validation.size:
        return []
    model = segmenter.load(network, parent.file(layout.WEIGHTS), parent.manifest.flips)
    exact = Hardware.choose(hardware.device.type, "fp32")
    return [
        score_logits(logits, validation.outline(at), parent.manifest.threshold)["jaccard"]
        for at, logits in enumerate(predict_logits(exact.place(model), validation, exact))
    ]


def with_own_images(
    training: Store, validation: Store, inherited: list[dict[str, str]]
) -> list[dict[str, str]]:
    """Every image that shaped these weights, those of the models they came from included."""
    splits = ((training, "train"), (validation, "train" if fold_count(training) else "val"))
    return seen_images(
        inherited + [row | {"split": split} for store, split in splits for row in store.rows]
    )
