"""Downloading each dataset, and preparing it at every input size that an experiment uses."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from lesionseg.data.fetch.sources import address_of, list_local
from lesionseg.data.listed import Listing
from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Plan
from lesionseg.papers.results import Splits
from lesionseg.steps import download as download_step
from lesionseg.steps import prepare as prepare_step
from lesionseg.system.files import hash_json, read_csv, staged_folder

Step = Callable[..., None]  # a pod wraps these two, to keep their state beyond its own life


def download(
    plan: Plan, folders: Folders, dataset: str, step: Step = download_step.download
) -> None:
    out = folders.out / paths.raw(dataset)
    if config := plan.data(dataset):
        step(config, plan.study, out)
    else:
        with staged_folder(out) as folder:
            (folder / "unavailable.txt").write_text(plan.how_to_get(dataset), encoding="utf-8")


def has_changed(plan: Plan, folders: Folders, dataset: str) -> bool:
    """Whether a local source differs from its last listing. One that is missing is refused."""
    config, manifest = plan.data(dataset), folders.find(paths.raw(dataset)) / "manifest.json"
    if not config or not config.source or address_of(config.roles[0]):
        return False
    try:
        root, files = list_local(config.roles[0], plan.study)
    except UserError as error:
        raise UserError(f"{plan.entry(dataset)}: {error}") from None
    if not manifest.exists():
        return False
    listed, when = Listing.read(manifest, "papers download").datasets[0], manifest.stat().st_mtime
    return set(files) != set(listed.files) or any((root / f).stat().st_mtime > when for f in files)


def _identity(prepared: Path) -> str:
    """Of the splits' members, whatever size they are stored at."""
    rows = read_csv(prepared / "manifest.csv")
    return hash_json([(row["id"], row["split"], row["lesion_fraction"]) for row in rows])


def prepare(plan: Plan, folders: Folders, dataset: str, step: Step = prepare_step.prepare) -> None:
    config, splits = plan.data(dataset), Splits()
    names = {size: paths.prepared(dataset, size).name for size in plan.sizes(dataset)}
    out = folders.out / paths.prepared(dataset)
    with staged_folder(out) as folder:
        if config:
            study = replace(plan.study, dataset=dataset)
            for size, name in names.items():
                step(config, size, study, folders.find(paths.raw(dataset)), folder / name)
            if not (test := folder / name / "tests" / "test").exists():
                raise UserError(
                    f"{dataset} has no test images, and tables score those. Add images, or set "
                    f"`split: random` under datasets.{dataset}."
                )
            splits = Splits(
                name=config.name,
                images=_identity(folder / name),
                counts=Counter(row["split"] for row in read_csv(folder / name / "manifest.csv")),
                description=Store(test).index["description"],
            )
        splits.write(folder / paths.SPLITS)
