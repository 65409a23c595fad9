"""Listing what tables would train, with its time on this machine from a few measured steps."""

import timeit
from collections.abc import Sequence

import torch
from rich.console import Console
from rich.table import Table

from lesionseg.errors import UserError
from lesionseg.models.segmenter import build
from lesionseg.papers import paths
from lesionseg.papers.cells import duration, size_text
from lesionseg.papers.checks import check_own_networks
from lesionseg.papers.data import has_changed
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.papers.results import read_splits
from lesionseg.papers.sizing import ASSUMED_IMAGES, expected_images, steps_of
from lesionseg.records import TrainingRecord
from lesionseg.steps.pipeline import open_parent
from lesionseg.steps.train import describe
from lesionseg.system.devices import Hardware
from lesionseg.system.terminal import progress
from lesionseg.training.trainer import Trainer

_COLUMNS = ("Row", "Network", "Data", "Images", "Input", "Epochs", "Steps", "Time")


def estimate(plan: Plan, folders: Folders, tables: Sequence[str], measure: bool) -> None:
    names = tables or list(plan.tables)
    rows = list({row.training: row for row in plan.needed(names)}.values())
    check_own_networks(plan)
    listing, total, guessed = Table(*_COLUMNS, box=None, pad_edge=False), 0.0, set()
    step_seconds: dict[str, float] = {}
    changed = [name for name in plan.datasets(names) if has_changed(plan, folders, name)]
    due = [row for row in rows if row.trained_on in changed or not _is_trained(plan, folders, row)]
    with progress() as bar:
        for row in bar.track(rows, description="Measuring"):
            train, splits = row.params.train, read_splits(plan, folders, row.trained_on)
            images = (splits and splits.counts.get("train")) or expected_images(
                plan, row.trained_on
            )
            steps, time = steps_of(plan, row, images), "" if row in due else "done"
            if not images:
                guessed.add(row.trained_on)
            if measure and row in due:
                kind = repr((row.params.model, train.size, train.batch_size, train.rate_factors))
                if kind not in step_seconds:
                    step_seconds[kind] = _seconds_per_step(row, steps)
                total += steps * step_seconds[kind]
                time = duration(steps * step_seconds[kind])
            facts = row.key, row.params.model.name, row.trained_on, images or "?"
            listing.add_row(*map(str, (*facts, size_text(train.size), train.epochs, steps, time)))

    console, seeds = Console(markup=False, highlight=False, width=120), plan.settings.seeds
    console.print(listing)
    console.print(
        f"\n{len(due)} of {len(rows)} rows are still to train, at the {plan.settings.budget} "
        f"budget with {seeds} seed{'s' * (seeds > 1)}."
    )
    if plan.budget.generated:
        console.print("That budget uses generated images. For real ones, add --budget cpu.")
    if step_seconds:
        console.print(
            f"One after another, their steps take about {duration(total)} with "
            f"{Hardware.choose().describe()}. Loading images, validation and scoring add to that."
        )
    for dataset in (name for name in plan.datasets(names) if not plan.data(name)):
        console.print(plan.how_to_get(dataset))
    for dataset in changed:
        console.print(f"The files of {dataset} have changed, so it will be prepared again.")
    for dataset in sorted(guessed):
        console.print(f"{dataset} is not yet prepared, so it counts as {ASSUMED_IMAGES} images.")


def _is_trained(plan: Plan, folders: Folders, row: Experiment) -> bool:
    prepared = folders.find(paths.prepared(row.trained_on, row.params.train.size))
    models = folders.find(paths.models(row))
    try:
        return read_splits(plan, folders, row.trained_on) is not None and all(
            TrainingRecord.read(paths.seed(models, number) / "record.json", "train").key
            == describe(
                params.model, params.train, plan.study, prepared, open_parent(params, plan.study)
            ).key
            for number, params in enumerate(plan.seeded(row))
        )
    except UserError:
        return False


def _seconds_per_step(row: Experiment, steps: int) -> float:
    """The quickest of a few steps on random images. The first ones set the kernels up."""
    train = row.params.train
    hardware = Hardware.choose(train.device, train.precision)
    trainer = Trainer(build(row.params.model), train, hardware, max(10, steps // train.epochs))
    shape = train.batch_size, *train.size, 3
    pixels = torch.randint(256, shape, dtype=torch.uint8, device=hardware.device)
    masks, repeats = (pixels[..., 0] > 127).to(torch.uint8), 10 if hardware.on_gpu else 3
    return min(
        timeit.repeat(lambda: trainer.step(pixels, masks)[0].item(), number=1, repeat=repeats)
    )
