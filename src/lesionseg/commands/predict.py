"""Masks for image files and folders."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lesionseg.data.decode.images import read_photograph
from lesionseg.data.decode.rle import RLE
from lesionseg.data.predicted.records import (
    COCO,
    LABELME,
    LESIONS,
    OVERLAY,
    TABLE,
    Entry,
    is_predicted_folder,
    places_of,
)
from lesionseg.data.predicted.stamp import Status, checksum
from lesionseg.errors import Problems, UserError
from lesionseg.inference.postprocess import logit
from lesionseg.inference.predictor import Predictor, check_margin, check_scale
from lesionseg.predictions import released
from lesionseg.predictions.claims import Claims
from lesionseg.predictions.derived import EACH, SHARED, Derived, described, overlay
from lesionseg.predictions.folder import Folder
from lesionseg.predictions.inputs import find_inputs, read_image
from lesionseg.system.parallel import map_files

_SAVED_TOGETHER = 16  # taking the lock costs a sixth as much as decoding a photograph


@dataclass(frozen=True)
class Options:
    margin: float = 0
    overlays: bool = False
    csv: bool = False
    coco: bool = False
    labelme: bool = False
    mm_per_pixel: float | None = None

    def __post_init__(self) -> None:
        check_margin(self.margin)
        check_scale(self.mm_per_pixel)

    @property
    def wanted(self) -> list[str]:
        tables = self.csv or self.mm_per_pixel is not None
        kinds = {TABLE: tables, LESIONS: tables, COCO: self.coco}
        kinds |= {OVERLAY: self.overlays, LABELME: self.labelme}
        return [kind for kind, is_wanted in kinds.items() if is_wanted]


@dataclass
class Batch:
    written: int = 0
    to_review: int = 0
    problems: list[str] = field(default_factory=list)  # one for each input that gave no mask
    passed_over: list[Path] = field(default_factory=list)  # masks and overlays among the inputs
    kept: int = 0  # masks that a person had accepted or corrected
    masks: dict[Path, Path] = field(default_factory=dict)  # each photograph's
    renamed: list[Path] = field(default_factory=list)  # masks whose usual name was another's
    edited: list[Path] = field(default_factory=list)  # other files, left as a person changed them


@dataclass(frozen=True)
class _Result:
    """Small, since many wait to be saved: it holds no picture and no full-size mask."""

    image: Path
    entry: Entry
    outline: RLE
    mask: bytes
    excess: NDArray[np.float16]  # of each logit over the cut
    overlay: bytes | None


def predict(predictor: Predictor, given: Sequence[Path], out: Path, options: Options) -> Batch:
    """A file that cannot be read does not stop the others."""
    batch, folder, bundle = Batch(), Folder(out), predictor.bundle
    inputs = find_inputs(given, bundle.size, batch.problems)
    for image, stem in inputs.stems.items():
        if options.labelme and stem + LABELME == COCO:
            inputs.stems[image] += image.suffix
    derived = Derived(folder, options.wanted)
    claims = _check_outputs(folder, inputs.stems, options.wanted)
    cut, measured = logit(bundle.manifest.threshold) - options.margin, derived.keeps(LESIONS)

    def outline(image: Path) -> _Result | None:
        content = read_image(image)
        picture, size = read_photograph(content, str(image), bundle.size)
        if inputs.is_mask(image, picture):
            return None
        found = predictor.predict_picture(picture, size, options.margin, checksum(content))
        entry = Entry(
            image=str(image),
            places=places_of(image, out),
            photograph=found.photograph,
            size=size,
            predicted=found.outline.hash,
            confidence=found.confidence,
            review=found.review,
            mm_per_pixel=options.mm_per_pixel,
        )
        entry = described(entry, mask := found.png(), found.outline, "predicted", measured)
        drawn = overlay(picture, found.outline) if options.overlays else None
        excess = (found.logits - cut).astype(np.float16)
        return _Result(image, entry, found.outline, mask, excess, drawn)

    results = map_files(outline, list(inputs.stems), "Predicting", batch.problems)
    try:
        while some := dict(islice(results, _SAVED_TOGETHER)):
            inputs.passed_over += [image for image, result in some.items() if not result]
            with folder.lock():
                for result in filter(None, some.values()):
                    stem, status = claims.claim(result.image, result.entry, result.outline)
                    _save(folder, derived, stem, status, result, batch)
                    if not status and stem != inputs.stems[result.image]:
                        batch.renamed.append(folder.mask(stem))
    finally:  # after Ctrl-C too, the tables list the masks that are there
        if is_predicted_folder(out) and any(map(derived.keeps, SHARED)):
            with folder.lock():
                derived.write_tables(entries := derived.entries())
                if derived.keeps(COCO):
                    folder.write(COCO, derived.coco(entries))
    if given and not batch.masks and not batch.problems:
        batch.problems.append(f"{', '.join(map(str, given))} holds only masks, and no photographs.")
    batch.passed_over = inputs.passed_over
    batch.edited = [out / name for name in sorted(folder.edited)]
    return batch


def _save(
    folder: Folder, derived: Derived, stem: str, status: Status | None, new: _Result, batch: Batch
) -> None:
    """`status` is that of the photograph's earlier mask, if it has one."""
    entry, old = new.entry, folder.entry(stem) if status else None
    if old and old.mm_per_pixel and not entry.mm_per_pixel:  # it belongs to the photograph
        entry = entry.replace(mm_per_pixel=old.mm_per_pixel, lesions=None)
    folder.save_logits(stem, new.excess, new.outline)
    batch.masks[new.image] = folder.mask(stem)
    if status in ("accepted", "corrected"):
        # Without a checksum, the record is completed from the person's mask.
        seen = old.outline if old else ""
        folder.save_entry(stem, entry.replace(mask="", outline=seen, status=status))
        derived.current(stem)
        batch.kept += 1
        return
    if status and not old:
        released.adopt_overlay(folder, stem)
    folder.save_entry(stem, entry)
    derived.write_each(stem, entry, new.outline, new.overlay)
    folder.save_mask(stem, new.mask)
    batch.written += 1
    batch.to_review += entry.review


def _check_outputs(folder: Folder, stems: dict[Path, str], wanted: list[str]) -> Claims:
    """Nothing is written if a file that is asked for would replace a person's."""
    if folder.path.exists() and not folder.path.is_dir():
        raise UserError(f"{folder.path} is a file. Give a folder as --out.")
    released.adopt_table(folder)
    claims = Claims(folder, stems)
    problems = [
        f"{path} exists and is not an earlier prediction. Move it, or choose another --out."
        for path in claims.in_the_way([kind for kind in wanted if kind in EACH])
    ]
    problems += [
        f"{folder.path / name} has been edited, or is not an earlier prediction's. Rename it, "
        "and `predict` writes a new one for the whole folder."
        for name in wanted
        if name in SHARED and not folder.may_replace(name)
    ]
    if problems:
        raise Problems("the outputs", problems)
    return claims
