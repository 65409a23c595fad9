"""Scoring a folder of predicted masks against a folder of true ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lesionseg.data import names
from lesionseg.data.decode.drawing import Drawing
from lesionseg.data.decode.images import in_flight
from lesionseg.data.decode.legend import Legend
from lesionseg.data.decode.masks import read_drawing
from lesionseg.data.decode.rle import RLE
from lesionseg.data.decode.strokes import filled
from lesionseg.data.fetch.archives import Entry, entries_below
from lesionseg.data.pairing.matching import match
from lesionseg.data.pairing.predicted import Predictions, find_predictions
from lesionseg.data.predicted.stamp import read_outline
from lesionseg.data.problems import FileProblems
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import Scores, all_scores
from lesionseg.evaluation.statistics import summarise
from lesionseg.system.parallel import map_files
from lesionseg.system.terminal import say


def score(truth: Path, predicted: Path, lesion: Sequence[str] = ()) -> dict[str, Any]:
    """`lesion` is its value or colour in the true masks, where they leave that open."""
    problems: list[str] = []
    true_side, predicted_side = _Side(truth), _Side(predicted)
    pairs = _pairs(true_side, predicted_side, problems)

    statuses = true_side.ours.statuses
    untouched = [pair for pair in pairs if statuses.get(pair[0]) == "predicted"]
    if len(untouched) < len(pairs):
        pairs = [pair for pair in pairs if statuses.get(pair[0]) != "predicted"]
    truths = true_side.outlines([true for true, _ in pairs], lesion, problems, is_truth=True)
    guesses = predicted_side.outlines([guess for _, guess in pairs], lesion, problems, False)

    def compare(pair: tuple[Entry, Entry]) -> Scores:
        true, found = truths[pair[0]], guesses[pair[1]]
        if true.size != found.size:
            raise UserError(
                f"{predicted / pair[1].path}: unequal sizes (it is {found.size[1]}x"
                f"{found.size[0]}, and the true mask is {true.size[1]}x{true.size[0]}). Predict at "
                "the image's own size."
            )
        return all_scores(true, found)

    sound = [(true, guess) for true, guess in pairs if true in truths and guess in guesses]
    per_image = [row for _, row in map_files(compare, sound, "Scoring", problems)]
    if problems:
        raise FileProblems("the masks", problems)
    if not any(guess.area for guess in guesses.values()):
        say(f"{predicted}: every mask is empty. A map counts as lesion above half of white.")
    summary = summarise(per_image)
    if assisted := sum(true in statuses for true, _ in pairs):
        summary["truth_from_model"] = assisted
    if untouched and untouched == pairs:
        say(f"{truth} holds only predictions, so these scores are agreement and not accuracy.")
        return summary
    if assisted:
        say(f"{assisted:,} true masks began as a model's outline, which flatters that model.")
    if untouched:
        summary["left_out"] = len(untouched)
        say(f"{len(untouched):,} of the true masks are untouched predictions, and were left out.")
    return summary


class _Side:
    """A folder of masks."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder.")
        self.folder, entries = folder, entries_below(folder)
        self.ours: Predictions = find_predictions(entries)
        self.masks = [
            entry
            for entry in entries
            if names.is_photograph(entry.path) and entry not in self.ours.by_products
        ]
        if not self.masks:
            raise UserError(f"{folder} holds no masks.")

    def without_photographs(self, entries: list[Entry]) -> list[Entry]:
        from lesionseg.data.pairing.kinds import sort_pictures  # most folders have none

        photographs = set(sort_pictures([e for e in entries if e not in self.ours.statuses], [])[0])
        return [entry for entry in entries if entry not in photographs] or entries

    def outlines(
        self, masks: list[Entry], lesion: Sequence[str], problems: list[str], is_truth: bool
    ) -> dict[Entry, RLE]:
        def read(mask: Entry) -> Drawing | RLE:
            content, name = mask.read(), str(self.folder / mask.path)
            if mask in self.ours.statuses:
                with in_flight(content, name):
                    return read_outline(content, name)
            return read_drawing(content, name, probabilities=not is_truth)

        found = dict(map_files(read, masks, "Reading", problems))
        drawings = {mask: one for mask, one in found.items() if isinstance(one, Drawing)}
        has_classes = any(len(drawing.values) > 2 for drawing in drawings.values())
        legend = Legend(drawings.values(), lesion if is_truth or has_classes else (), "--lesion")
        outlines = {mask: one for mask, one in found.items() if isinstance(one, RLE)}
        for mask, drawing in drawings.items():
            name = str(self.folder / mask.path)
            try:
                # A model may well be so wrong that its mask looks inverted, or like a line.
                outline = legend.outline(drawing, name, check=is_truth)
                outlines[mask] = filled(outline, name) if is_truth else outline
            except UserError as error:
                problems.append(str(error))
        predictions = {} if is_truth else drawings  # an inverted truth is refused above
        if inverted := [m.path for m, one in predictions.items() if legend.looks_inverted(one)]:
            say(
                f"{self.folder}: {len(inverted):,} masks, such as {inverted[0]}, look inverted "
                "beside the others. They are scored as they are."
            )
        if unusual := legend.readings.keys() - {"255 on 0", "1 on 0"}:
            say(f"{self.folder}: read as lesion on skin: {', '.join(sorted(unusual)[:4])}.")
        return outlines


def _pairs(truth: _Side, predicted: _Side, problems: list[str]) -> list[tuple[Entry, Entry]]:
    cases = match(truth.masks, predicted.masks)
    if any(len(case.photographs) != 1 or len(case.masks) != 1 for case in cases):
        cases = match(*(side.without_photographs(side.masks) for side in (truth, predicted)))
    pairs = []
    for case in cases:
        trues, guesses = ([n.entry for n in named] for named in (case.photographs, case.masks))
        if not trues or not guesses:
            problems += [f"{truth.folder / true.path}: has no predicted mask." for true in trues]
            problems += [f"{predicted.folder / one.path}: has no true mask." for one in guesses]
            continue
        try:
            pairs.append((_one(trues), _one(guesses)))
        except UserError as error:
            problems.append(str(error))
    return sorted(pairs, key=lambda pair: names.fold(str(pair[0].path)))


def _one(masks: list[Entry]) -> Entry:
    if len(masks) == 1:
        return masks[0]
    from lesionseg.data.pairing.rivals import one_mask  # it imports OpenCV

    return one_mask(masks, "Keep one in the folder")
