"""Scoring a folder of predicted masks against a folder of true ones."""

from pathlib import Path
from typing import Any

from lesionseg.data import names
from lesionseg.data.decode.masks import read_mask
from lesionseg.data.decode.rle import RLE
from lesionseg.errors import Problems, UserError
from lesionseg.evaluation.metrics import Scores, count_runs, scores
from lesionseg.evaluation.statistics import summarise
from lesionseg.system.parallel import map_files


def score(truth: Path, predicted: Path) -> dict[str, Any]:
    problems: list[str] = []
    truths, predictions = _masks_by_stem(truth, problems), _masks_by_stem(predicted, problems)
    problems += [
        f"{truths[stem]}: has no predicted mask." for stem in truths.keys() - predictions.keys()
    ]
    problems += [
        f"{predictions[stem]}: has no true mask." for stem in predictions.keys() - truths.keys()
    ]

    def compare(stem: str) -> Scores:
        true, found = _read(truths[stem]), _read(predictions[stem])
        if true.size != found.size:
            raise UserError(
                f"{predictions[stem]}: unequal sizes: it is {found.size[1]}x{found.size[0]}, and "
                f"the true mask is {true.size[1]}x{true.size[0]}. Predict at the image's own size."
            )
        return scores(*count_runs(true.edges, found.edges, true.total))

    stems = sorted(truths.keys() & predictions.keys())
    per_image = [row for _, row in map_files(compare, stems, "Scoring", problems)]
    if problems:
        raise Problems("the masks", problems)
    return summarise(per_image)


def _masks_by_stem(folder: Path, problems: list[str]) -> dict[str, Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    masks: dict[str, Path] = {}
    for path in filter(names.is_photograph, names.walk(folder)):
        stem = names.fold(str(path.relative_to(folder).parent / names.without_mask_mark(path.stem)))
        if masks.setdefault(stem, path) != path:
            problems.append(f"{masks[stem]} and {path}: two files with one stem. Remove one.")
    if not masks:
        raise UserError(f"{folder} holds no masks.")
    return masks


def _read(path: Path) -> RLE:
    return read_mask(path.read_bytes(), str(path))
