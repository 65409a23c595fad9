"""The training loop."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lesionseg.data.decode.rle import RLE
from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import count_runs, mean_scores, scores
from lesionseg.inference.logits import predict_logits
from lesionseg.models.segmenter import Segmenter
from lesionseg.records import Epoch
from lesionseg.system.devices import Hardware
from lesionseg.system.terminal import progress, say
from lesionseg.training.batches import Batches
from lesionseg.training.checkpoints import load_checkpoint, save_checkpoint
from lesionseg.training.config import TrainConfig
from lesionseg.training.ddp import ALONE, World
from lesionseg.training.trainer import Trainer

# Reading the loss makes a GPU wait, so it is not read at every step.
_STEPS_BETWEEN_GPU_CHECKS = 20


@dataclass
class Outcome:
    history: list[Epoch] = field(default_factory=list)
    seconds: float = 0
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def fit(
    model: Segmenter,
    train: Store,
    val: Store | None,
    config: TrainConfig,
    hardware: Hardware,
    checkpoint: Path,
    on_epoch: Callable[[list[Epoch]], None],
    world: World = ALONE,
    keep_last: bool = False,
) -> Outcome:
    """Train, from `checkpoint` if it exists. It is written again after every epoch.

    The best epoch on `val` is kept, unless `keep_last`. Only the main process gets a whole outcome.
    """
    batches = Batches(train, config, world)
    steps = config.epochs * batches.per_epoch
    trainer = Trainer(model, config, hardware, batches.per_epoch, world)
    outcome = _resume(trainer, world.from_main(lambda: load_checkpoint(checkpoint)))
    first_epoch = len(outcome.history)
    stream = batches.stream(first_epoch, hardware)
    started = time.monotonic() - outcome.seconds

    with progress() as bar:
        task = bar.add_task("Training", total=steps, completed=first_epoch * batches.per_epoch)
        for epoch in range(first_epoch, config.epochs):
            # Dropout then needs no saved state, on any device or number of processes.
            torch.manual_seed(hash((config.seed, epoch, world.rank)))
            todo = islice(stream, batches.per_epoch)
            row: Epoch = {"epoch": epoch + 1}
            row |= _train_epoch(
                trainer, todo, batches.size, hardware, world, lambda: bar.advance(task)
            )
            if val is not None:
                row |= _validate(model, val, hardware, world)
            if not world.is_main:
                continue

            if keep_last or all(
                row["val_jaccard"] >= earlier["val_jaccard"] for earlier in outcome.history
            ):
                outcome.best_epoch = epoch + 1
                outcome.best_weights = {
                    name: tensor.to("cpu", copy=True) for name, tensor in model.state_dict().items()
                }
            outcome.history.append(row)
            outcome.seconds = time.monotonic() - started
            state = trainer.state_dict() if epoch + 1 < config.epochs else None
            save_checkpoint(checkpoint, {"trainer": state, "outcome": vars(outcome)})
            _report(outcome, config.epochs)
            on_epoch(outcome.history)
    return outcome


def _resume(trainer: Trainer, state: dict[str, Any] | None) -> Outcome:
    if state is None:
        return Outcome()
    if state["trainer"]:  # a finished run needs none
        trainer.load_state_dict(state["trainer"])
    outcome = Outcome(**state["outcome"])
    say(f"Resuming after epoch {len(outcome.history)}.")
    return outcome


def _train_epoch(
    trainer: Trainer,
    batches: Iterable[list[Tensor]],
    batch_size: int,
    hardware: Hardware,
    world: World,
    on_step: Callable[[], None],
) -> Epoch:
    trainer.start_epoch()
    total, counts = torch.zeros((), device=hardware.device), []
    for step, batch in enumerate(batches, start=1):
        pixels, masks = (tensor.to(hardware.device, non_blocking=True) for tensor in batch)
        loss, logits = trainer.step(pixels, masks, batch_size)
        total += loss
        truth, predicted = masks.bool(), logits > 0
        counts.append(
            torch.stack([m.sum((1, 2)) for m in (truth & predicted, truth, predicted)], 1)
        )
        if not hardware.on_gpu or step % _STEPS_BETWEEN_GPU_CHECKS == 0:
            _require_finite(total.item())
        on_step()
    _require_finite(total.item())
    area = masks[0].numel()
    everyone = world.gather(torch.cat(counts).tolist())
    means = mean_scores([scores(both, true, found, area) for both, true, found in everyone])
    return {
        "learning_rate": trainer.rate,
        "train_loss": total.item() / step,
        "train_dice": means["dice"],
        "train_jaccard": means["jaccard"],
    }


def _validate(model: Segmenter, val: Store, hardware: Hardware, world: World) -> Epoch:
    """Scores at the network's own size: quick, and close enough to rank epochs."""
    per_image, positions = [], world.share(range(len(val)))
    for position, logits in zip(
        positions, predict_logits(model, val, hardware, positions), strict=True
    ):
        _require_finite(float(logits.sum()))
        truth, predicted = RLE.of(val.small_mask(position)), RLE.of(logits > 0)
        per_image.append(scores(*count_runs(truth.edges, predicted.edges, truth.total)))
    means = mean_scores(world.gather(per_image))
    return {"val_dice": means["dice"], "val_jaccard": means["jaccard"]}


def _require_finite(value: float) -> None:
    if not math.isfinite(value):
        raise UserError(
            "Training stopped: the loss or the network's output is not finite. "
            "Lower train.learning_rate, or set train.precision to fp32."
        )


def _report(outcome: Outcome, epochs: int) -> None:
    row, done = outcome.history[-1], len(outcome.history)
    left = timedelta(seconds=round(outcome.seconds / done * (epochs - done)))
    score = f", validation Jaccard {row['val_jaccard']:.4f}" if "val_jaccard" in row else ""
    say(f"Epoch {done}/{epochs}: loss {row['train_loss']:.4f}{score}, {left} left")
