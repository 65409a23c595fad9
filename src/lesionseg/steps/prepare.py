"""Step 2: pair, check, resize, audit and split the images, and store them for training."""

import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.data import duplicates
from lesionseg.data.config import DataConfig
from lesionseg.data.decode.images import Size
from lesionseg.data.division import Rules, divide, explain, images_to_test, members_of
from lesionseg.data.listed import Listing
from lesionseg.data.problems import FULL_LIST, FileProblems
from lesionseg.data.reading import Labelled, read_source
from lesionseg.errors import UserError
from lesionseg.reporting.outlines import save_outlines
from lesionseg.reporting.pictures import save_sheet, tile
from lesionseg.study import Study
from lesionseg.system.files import staged_folder, write_csv, write_json
from lesionseg.system.process import keep_freed_memory
from lesionseg.system.terminal import say

_MOST_ON_SHEET = 180


@dataclass
class _Image:
    dataset: Labelled
    position: int
    # train, val, test, a further test set's label, or None if this study has no use for it
    split: str | None = None

    @property
    def row(self) -> dict[str, Any]:
        return self.dataset.store.rows[self.position]

    @property
    def name(self) -> str:
        label = self.dataset.role.label
        return f"{label}:{self.row['id']}" if label else self.row["id"]


def prepare(config: DataConfig, size: Size, study: Study, raw: Path, out: Path) -> None:
    listed = Listing.read(raw / "manifest.json", "download").datasets
    if [source.name for source in listed] != [role.config.name for role in config.roles]:
        raise UserError(f"{raw} lists other datasets than params.yaml. Run `lesionseg download`.")

    keep_freed_memory()
    with staged_folder(out, "prepare") as folder:
        # Splits depend on every image's content, so all are decoded before any is placed.
        scratch = folder / "scratch"
        problems: list[str] = []
        datasets = [
            read_source(role, source, size, study, raw, scratch / str(number), problems)
            for number, (role, source) in enumerate(zip(config.roles, listed, strict=True))
        ]
        if problems:
            raise FileProblems("the data", problems, study.state / FULL_LIST)
        save_outlines(folder / "outlines.jpg", datasets)

        images = [_Image(dataset, at) for dataset in datasets for at in range(len(dataset.pairs))]
        rows = [image.row for image in images]
        links = duplicates.find_duplicates(rows, rows)
        first = 0
        for dataset in datasets:
            own = range(first, first := first + len(dataset.pairs))
            inner = [(a - own.start, b - own.start) for a, b in links if a in own and b in own]
            for at, split in zip(own, _split(dataset, inner, config, study), strict=True):
                images[at].split = split

        used = [image for image in images if image.split]
        write_csv(folder / "manifest.csv", [_manifest_row(image) for image in used])
        families = [
            [images[at] for at in family if images[at].split]
            for family in duplicates.connected(len(images), links)
        ]
        _write_audit(datasets, used, [family for family in families if len(family) > 1], folder)
        _write_stores(datasets, used, config.hold_out, folder)
        shutil.rmtree(scratch)


def _split(
    dataset: Labelled, links: list[tuple[int, int]], config: DataConfig, study: Study
) -> list[str | None]:
    """Each image's split. With cross-validation, the store's rows also get their folds."""
    role, rows = dataset.role, dataset.store.rows
    if role.label:
        chosen = images_to_test(dataset, links, config.seed)
        return [role.label if at in chosen else None for at in range(len(rows))]

    is_own = role.dataset.is_own
    folds = config.folds if is_own else config.folds or 0
    rules = Rules(role.shares, config.seed, role.is_resplit, config.hold_out, folds)
    division = divide(members_of(dataset), links, rules, study if is_own else None)
    say(explain(dataset.stated, division, rules))
    for row, fold in zip(rows, division.fold, strict=True):
        if fold is not None:
            row["fold"] = fold
    return list(division.splits)


def _write_stores(
    datasets: list[Labelled], images: list[_Image], hold_out: float, folder: Path
) -> None:
    tests = dict.fromkeys(image.split for image in images if image.split not in ("train", "val"))
    write_json(folder / "tests" / "index.json", list(tests))
    for name in ("train", "val"):  # DVC expects them even of a test-only dataset
        (folder / name).mkdir()
    for dataset in datasets:
        parts = defaultdict(list)
        for image in images:
            if image.dataset is dataset:
                parent = folder / "tests" if image.split in tests else folder
                parts[parent / str(image.split)].append(image.position)
        if not parts:
            continue
        dataset.store.divide(
            parts,
            dataset=dataset.role.config.name,
            description=dataset.description(hold_out),
            folds=len({row["fold"] for row in dataset.store.rows if "fold" in row}),
        )


def _manifest_row(image: _Image) -> dict[str, object]:
    pair, (height, width) = image.dataset.pairs[image.position], image.row["size"]
    return {
        "id": pair.id,
        "dataset": image.dataset.role.config.name,
        "split": image.split,
        "group": pair.group,
        "fold": image.row.get("fold"),
        "height": height,
        "width": width,
        "lesion_fraction": round(image.dataset.lesion_fractions[image.position], 6),
        "image": str(pair.image.path),
        "mask": str(pair.mask.path),
    }


def _write_audit(
    datasets: list[Labelled], images: list[_Image], families: list[list[_Image]], folder: Path
) -> None:
    def crosses(family: list[_Image]) -> bool:
        return len({image.split for image in family}) > 1

    families.sort(key=lambda family: not crosses(family))
    counts = Counter(image.split for image in images)
    leaks = [
        {image.name: image.split for image in family} for family in families if crosses(family)
    ]
    ignored = [path for dataset in datasets for path in dataset.ignored]
    empty = [image.name for image in images if len(set(image.row["edges"])) == 1]
    if len(empty) == len(images):
        raise UserError("Every mask is empty, so there is no lesion to learn or to score.")
    audit = {
        "counts": counts,
        "duplicates": [[image.name for image in family] for family in families],
        "across_splits": leaks,
        "empty_masks": empty,
        "ignored_files": ignored,
        "skipped": [message for dataset in datasets for message in dataset.skipped],
        "unreviewed_predictions": [path for dataset in datasets for path in dataset.predicted],
    }
    write_json(folder / "audit.json", audit)

    shown = [(number, image) for number, family in enumerate(families, 1) for image in family]
    tiles = [
        (
            tile(image.dataset.store.pixels(image.position)),
            f"{number}  {image.split}  {image.name}",
        )
        for number, image in shown[:_MOST_ON_SHEET]
    ]
    found = f"Photographs that appear more than once: {len(families)} ({len(leaks)} across splits)"
    save_sheet(
        folder / "audit.jpg",
        f"{found}. {len(tiles)} of {len(shown)} copies are shown.",
        tiles,
        columns=6,
    )
    order = dict.fromkeys(("train", "val", *counts))
    folded = any("fold" in image.row for image in images)
    say(
        f"Prepared {', '.join(f'{counts[split]} {split}' for split in order if counts[split])}."
        + " The folds are dealt from train and val together." * folded
    )
    say(
        f"{found}. Empty masks: {len(empty)}. Other files, not used: {len(ignored)}. "
        "See audit.json, and check in outlines.jpg that the masks were read rightly."
    )
