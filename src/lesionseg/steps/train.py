"""Step 3: train the network, resuming if this very run was interrupted."""

from collections.abc import Callable
from pathlib import Path

from lesionseg import __version__
from lesionseg.data.store import Store, training_data_hash
from lesionseg.data.subset import fold_count, validation_images
from lesionseg.errors import UserError
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.seen import seen_images
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import Segmenter
from lesionseg.records import Epoch, TrainingRecord
from lesionseg.reporting.pictures import LEGEND, overlay, save_sheet
from lesionseg.steps.trained import read_training
from lesionseg.study import Study
from lesionseg.system.code_hash import code_hash
from lesionseg.system.devices import Hardware, gpu_fault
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
from lesionseg.training.fits import joined_history, plan_fits
from lesionseg.training.loop import Outcome, fit
from lesionseg.training.start import parent_jaccards, starting_model, with_own_images

# The record is last, so that a mirrored copy which has one is whole.
_OUTPUTS = (layout.WEIGHTS, layout.SEEN, "history.csv", "validation.jpg", "record.json")


# Keys that may hold a path on this machine. The record has a hash of what they name.
_PLACES = ("pretrained", "start_from")
# On a CPU, a run of more steps takes hours.
_LONG_RUN = 10_000


def untracked(*_: object) -> None:
    pass


def train(
    network: ModelConfig,
    config: TrainConfig,
    study: Study,
    prepared: Path,
    out: Path,
    parent: Bundle | None = None,
    track: Callable[..., None] = untracked,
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
    fits = list(plan_fits(*stores, config.members))
    _refuse_idle_gpu(config, len(stores[0]))
    outcomes: list[Outcome] = []

    def is_done() -> bool:
        try:
            return reuse and read_training(out).key == record.key
        except UserError:
            return False

    def on_epoch(history: list[Epoch]) -> None:
        study.mirror.keep_soon(checkpoints[len(outcomes)])
        track(record.replace(history=joined_history(fits, [*outcomes, Outcome(history)])))

    def fit_all(world: World) -> None:
        """A finished network's checkpoint stays until the end, so a resumed run passes over it."""
        for one, checkpoint in zip(fits, checkpoints, strict=True):
            seeded = config.of_member(one.member)
            model = starting_model(network, seeded, study, parent, one.member)
            if one.title:
                say(one.title)
            if world.is_main:
                study.mirror.restore(checkpoint)
            # A fold's images score its weights, so they must not choose its epoch.
            keep_last = bool(record.data.folds)
            outcomes.append(
                fit(
                    model,
                    one.train,
                    one.val,
                    seeded,
                    hardware,
                    checkpoint,
                    on_epoch,
                    world,
                    keep_last,
                )
            )

    with World.joined(hardware) as world:
        if world.from_main(is_done):
            say(f"{out} is already trained.")
            return
        if len(set(world.gather([record.key]))) > 1:
            raise UserError("The nodes differ in their settings, data or code. Give them the same.")
        if not world.is_main:
            fit_all(world)
            return

        record = record.replace(
            lesionseg=__version__,
            git_commit=study.commit(),
            hardware=f"{world.size} x " * (world.size > 1) + hardware.describe(),
        )
        with staged_folder(out, "train") as folder, exclusive(checkpoints[0], wait=True):
            say(
                f"{'Fine-tuning' if parent else 'Training'} {network.name} with the recipe "
                f"'{config.recipe}' at {config.size[0]}x{config.size[1]}, on "
                f"{record.data.description} ({len(fits[-1].train)} images), with {record.hardware}."
            )
            track(record)
            try:
                fit_all(world)
            except BaseException:
                track(record, "FAILED")
                raise
            weights, validation = folder / layout.WEIGHTS, validation_images(prepared)
            _save_weights(config, outcomes, weights)
            inherited = seen_images(read_json(parent.file(layout.SEEN))) if parent else []
            record = record.replace(
                inherited=len(inherited),
                history=joined_history(fits, outcomes),
                best_epochs=[done.best_epoch for done in outcomes[-config.members :]],
                seconds=round(sum(done.seconds for done in outcomes), 1),
                weights_hash=hash_file(weights),
                parent_jaccards=parent_jaccards(network, parent, validation, hardware),
            )
            write_json(folder / layout.SEEN, with_own_images(*stores, inherited))
            record.write(folder / "record.json")
            about = {"data": record.data.description}
            write_csv(folder / "history.csv", [row | about for row in record.history])
            shown = next(one for one in fits if one.val)
            model = hardware.place(segmenter.load(network, weights, fold=shown.fold))
            _save_samples(model, shown.val or validation, hardware, folder / "validation.jpg")
            track(record, "FINISHED", folder / "validation.jpg")
    study.mirror.keep(*(out / name for name in _OUTPUTS))
    if reuse:
        study.forget_checkpoints(record)
    if not record.data.folds:
        say(f"Kept epoch {', '.join(map(str, record.best_epochs))}, the best on validation.")
    say(f"Training took {record.seconds / 60:.1f} minutes.")


def describe(
    network: ModelConfig, config: TrainConfig, study: Study, prepared: Path, parent: Bundle | None
) -> TrainingRecord:
    """All that decides a run's result, and under `key` a hash of it."""
    training, validation = _open_stores(prepared, config)
    record = {
        "model": network.model_dump(mode="json"),
        "train": config.model_dump(mode="json") | _without_paths(config, study),
        "data": {
            "name": training.index["dataset"],
            "description": training.index["description"],
            "hash": training_data_hash(training, validation),
            "images": len(training) + len(validation),
            "folds": fold_count(training),
        },
        "encoder_weights": None if parent else config.weights_identity(network.network, study),
        "parent": parent and parent.hash,
        "ancestors": [data.model_dump() for data in parent.lineage] if parent else [],
        "code_hash": code_hash(__name__, network.network.module),
    }
    return TrainingRecord.model_validate(record | {"key": hash_json(record)})


def _without_paths(config: TrainConfig, study: Study) -> dict[str, str]:
    places = {name: getattr(config, name) for name in _PLACES}
    return {
        name: "a bundle" if name == "start_from" else "a file"
        for name, place in places.items()
        if isinstance(place, str)
        and place != "starter"
        and (place.startswith("s3://") or study.resolve(place).exists())
    }


def _refuse_idle_gpu(config: TrainConfig, images: int) -> None:
    if config.device == "auto" and (fault := gpu_fault()):
        if config.epochs * images / config.batch_size >= _LONG_RUN:
            raise UserError(f"{fault} To train on the CPU all the same, set train.device to 'cpu'.")
        say(f"{fault} This run is short, so it uses the CPU.")


def _open_stores(prepared: Path, config: TrainConfig) -> tuple[Store, Store]:
    if (prepared / "tests" / "test").exists() and not (prepared / "train" / "index.json").exists():
        raise UserError(
            "This dataset has only test images. List it under data.test_on, or set data.split to "
            "'random' to train on a part of it."
        )
    training = Store(prepared / "train")
    training.require_size(config.size)
    return training, Store(prepared / "val")


def _save_weights(config: TrainConfig, outcomes: list[Outcome], path: Path) -> None:
    states = [done.best_weights for done in outcomes]
    if config.half_weights:
        states = [segmenter.halved(state) for state in states]
    *folds, final = (
        states[at : at + config.members] for at in range(0, len(states), config.members)
    )
    segmenter.save_weights(final, path, folds)


def _save_samples(model: Segmenter, store: Store, hardware: Hardware, path: Path) -> None:
    shown = range(0, len(store), -(-len(store) // 8))
    tiles = [
        (overlay(store.pixels(at), store.small_mask(at), logits > 0), store.rows[at]["id"])
        for at, logits in zip(shown, predict_logits(model, store, hardware, shown), strict=True)
    ]
    save_sheet(path, f"Validation samples of {store.index['description']} ({LEGEND})", tiles)
