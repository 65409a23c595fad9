"""Step 3: train the network, resuming if this very run was interrupted."""

from collections.abc import Callable
from pathlib import Path

import torch

from lesionseg import __version__
from lesionseg.data.store import Store, training_data_hash
from lesionseg.errors import UserError
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.logits import predict_logits
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import Segmenter
from lesionseg.records import TrainingRecord
from lesionseg.reporting.pictures import LEGEND, overlay, save_sheet
from lesionseg.steps.trained import read_training
from lesionseg.study import Study
from lesionseg.system.code_hash import code_hash
from lesionseg.system.devices import Hardware
from lesionseg.system.files import (
    exclusive,
    hash_file,
    hash_json,
    read_json,
    staged_folder,
    write_csv,
    write_json,
)
from lesionseg.system.terminal import say
from lesionseg.training.config import TrainConfig
from lesionseg.training.ddp import World
from lesionseg.training.loop import Epoch, Outcome, fit

# The record is last, so that a mirrored copy which has one is whole.
_OUTPUTS = (layout.WEIGHTS, layout.SEEN, "history.csv", "validation.jpg", "record.json")


def _untracked(*_: object) -> None:
    pass


def train(
    network: ModelConfig,
    config: TrainConfig,
    study: Study,
    prepared: Path,
    out: Path,
    parent: Bundle | None = None,
    track: Callable[..., None] = _untracked,
    reuse: bool = False,
) -> None:
    """`parent` is the model to fine-tune. `track` is told the record, status and overlays.

    With `reuse`, nothing is done if `out` already holds this very run. Without it the last
    checkpoint stays, for a caller that may yet lose `out`. Under `torchrun`, every process calls
    this, and the first writes `out`.
    """
    stores = _open_stores(prepared, config)
    hardware = Hardware.choose(config.device, config.precision)
    record = describe(network, config, study, prepared, parent)
    checkpoints = study.checkpoints(record)
    outcomes: list[Outcome] = []

    def is_done() -> bool:
        try:
            return reuse and read_training(out).key == record.key
        except UserError:
            return False

    def on_epoch(history: list[Epoch]) -> None:
        study.mirror.keep_soon(checkpoints[len(outcomes)])
        track(record.replace(history=_joined(*(done.history for done in outcomes), history)))

    def fit_members(world: World) -> None:
        """A finished member's checkpoint stays until the end, so a resumed run passes over it."""
        for member, checkpoint in enumerate(checkpoints):
            seeded = config.of_member(member)
            model = _starting_model(network, seeded, study, parent, member)
            if config.members > 1:
                say(f"Member {member + 1} of {config.members}.")
            if world.is_main:
                study.mirror.restore(checkpoint)
            outcomes.append(fit(model, *stores, seeded, hardware, checkpoint, on_epoch, world))

    with World.joined(hardware) as world:
        if world.from_main(is_done):
            say(f"{out} is already trained.")
            return
        if len(set(world.gather([record.key]))) > 1:
            raise UserError("The nodes differ in their settings, data or code. Give them the same.")
        if not world.is_main:
            fit_members(world)
            return

        record = record.replace(
            lesionseg=__version__,
            git_commit=study.commit(),
            hardware=f"{world.size} x " * (world.size > 1) + hardware.describe(),
        )
        with staged_folder(out, _OUTPUTS) as folder, exclusive(checkpoints[0], wait=True):
            say(
                f"Training {network.name} on {record.data.description} "
                f"({len(stores[0])} images) with {record.hardware}."
            )
            track(record)
            try:
                fit_members(world)
            except BaseException:
                track(record, "FAILED")
                raise
            weights = folder / layout.WEIGHTS
            segmenter.save_weights([done.best_weights for done in outcomes], weights)
            record = record.replace(
                history=_joined(*(done.history for done in outcomes)),
                best_epochs=[done.best_epoch for done in outcomes],
                seconds=round(sum(done.seconds for done in outcomes), 1),
                weights_hash=hash_file(weights),
            )
            write_json(folder / layout.SEEN, _seen(*stores, parent))
            record.write(folder / "record.json")
            about = {"data": record.data.description}
            write_csv(folder / "history.csv", [row | about for row in record.history])
            model = segmenter.load(network, weights)
            _save_samples(model, stores[1], hardware, folder / "validation.jpg")
            track(record, "FINISHED", folder / "validation.jpg")
    study.mirror.keep(*(out / name for name in _OUTPUTS))
    if reuse:
        study.forget_checkpoints(record)
    say(
        f"Kept epoch {', '.join(map(str, record.best_epochs))}, the best on validation. "
        f"Training took {record.seconds / 60:.1f} minutes."
    )


def describe(
    network: ModelConfig, config: TrainConfig, study: Study, prepared: Path, parent: Bundle | None
) -> TrainingRecord:
    """All that decides a run's result, and under `key` a hash of it."""
    training, validation = _open_stores(prepared, config)
    record = {
        "model": network.model_dump(mode="json"),
        "train": config.model_dump(mode="json"),
        "data": {
            "name": training.index["dataset"],
            "description": training.index["description"],
            "hash": training_data_hash(training, validation),
            "images": len(training) + len(validation),
        },
        "encoder_weights": None if parent else config.weights_identity(network.network, study),
        "parent": parent and parent.hash,
        "ancestors": [data.model_dump() for data in parent.lineage] if parent else [],
        "code_hash": code_hash(__name__, network.network.module),
    }
    return TrainingRecord.model_validate(record | {"key": hash_json(record)})


def _open_stores(prepared: Path, config: TrainConfig) -> tuple[Store, Store]:
    if (prepared / "tests" / "test").exists() and not (prepared / "train" / "index.json").exists():
        raise UserError(
            "This dataset has only test images. List it under data.test_on, or set data.split to "
            "'random' to train on a part of it."
        )
    training = Store(prepared / "train")
    training.require_size(config.size)
    return training, Store(prepared / "val")


def _starting_model(
    network: ModelConfig, config: TrainConfig, study: Study, parent: Bundle | None, member: int
) -> Segmenter:
    torch.manual_seed(config.seed)
    if parent is None:
        return segmenter.build(network, config.encoder_weights(network.network, study))
    if ModelConfig.model_validate(parent.manifest.model.model_dump()) != network:
        raise UserError(
            f"train.start_from holds {parent.manifest.model}, but params.yaml asks for "
            f"{network.model_dump()}. Make the `model` section match."
        )
    members = segmenter.load_members(network, parent.file(layout.WEIGHTS))
    if len(members) > config.members:
        raise UserError(
            f"train.start_from is an ensemble of {len(members)}, and train.members is "
            f"{config.members}. Raise it, so that no member is dropped."
        )
    return members[member % len(members)]


def _joined(*histories: list[Epoch]) -> list[Epoch]:
    """An ensemble's epochs are numbered on from one member to the next."""
    rows = (row for history in histories for row in history)
    return [row | {"epoch": number} for number, row in enumerate(rows, start=1)]


def _seen(training: Store, validation: Store, parent: Bundle | None) -> list[dict[str, str]]:
    """Every image that shaped these weights, those of the models they came from included."""
    inherited = read_json(parent.file(layout.SEEN)) if parent else []
    own = [
        {"id": row["id"], "split": split, "signature": row["signature"]}
        for split, store in (("train", training), ("val", validation))
        for row in store.rows
    ]
    return list({tuple(image.values()): image for image in inherited + own}.values())


def _save_samples(model: Segmenter, store: Store, hardware: Hardware, path: Path) -> None:
    shown = range(0, len(store), -(-len(store) // 8))
    tiles = [
        (overlay(store.pixels(at), store.small_mask(at), logits > 0), store.rows[at]["id"])
        for at, logits in zip(shown, predict_logits(model, store, hardware, shown), strict=True)
    ]
    save_sheet(path, f"Validation samples of {store.index['description']} ({LEGEND})", tiles)
