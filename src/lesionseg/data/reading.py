"""A labelled source, paired, checked and decoded into a store."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from lesionseg.data.config import DatasetRole
from lesionseg.data.decode.images import Size
from lesionseg.data.decode.samples import Masks, decode_pairs, exif_choice, read_masks
from lesionseg.data.fetch.archives import Entry, open_entries
from lesionseg.data.groups import Stated, with_stated
from lesionseg.data.listed import ListedDataset
from lesionseg.data.pairing.own import own_pairs
from lesionseg.data.pairing.published import published_pairs
from lesionseg.data.pairs import Pair, Pairing
from lesionseg.data.store import Sample, Store, write_store
from lesionseg.study import Study
from lesionseg.system.files import require_space
from lesionseg.system.terminal import say

# The median `fit` of ten ISIC-2017 pairs was 0.67 to 0.85, and under 0.45 with each other's masks.
_POOR_FIT = 0.45


@dataclass
class Labelled:
    role: DatasetRole
    pairs: list[Pair]
    store: Store  # a row for each pair, in their order
    fits: list[float]  # how well each outline fits its photograph
    lesion_fractions: list[float]
    stated: Stated
    skipped: list[str]  # why each file without a partner was left out
    predicted: list[str]  # our outlines that nobody has reviewed, which were left out
    ignored: list[str]  # the files that are part of no pair, other than those that `predict` wrote
    from_model: int  # how many of the outlines began as ours
    official_files: bool

    def description(self, hold_out: float = 0) -> str:
        """What every score on this data is labelled with."""
        role, count = self.role, len(self.pairs)
        words, whole = [role.dataset.title], sum(part.count for part in role.parts)
        if count < whole:
            words = [f"part of {role.dataset.title} ({count:,} of {whole:,} pairs)"]
        unsplit = bool(role.parts) and not role.parts[0].split and not role.label
        if role.is_resplit or unsplit:
            words.append("seeded split")
        if hold_out and not role.label:
            words.append(f"{hold_out:.0%} of training moved to validation")
        if role.archives:
            official = self.official_files
            words.append("official files" if official else "not verified as the official files")
        if self.from_model:
            words.append(f"{self.from_model:,} of {count:,} masks began as a model's outline")
        return ", ".join(words)


@dataclass
class _Written:
    pairs: list[Pair] = field(default_factory=list)
    fits: list[float] = field(default_factory=list)
    lesion_fractions: list[float] = field(default_factory=list)
    from_model: int = 0
    predicted: list[str] = field(default_factory=list)
    exif: Counter[tuple[str, str]] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)


def read_source(
    role: DatasetRole,
    listed: ListedDataset,
    size: Size,
    study: Study,
    raw: Path,
    folder: Path,
    problems: list[str],
) -> Labelled:
    """Write the store in `folder`. Whatever is wrong with the files is added to `problems`."""
    root = raw / "generated" if listed.root is None else study.resolve(listed.root)
    found: list[str] = []
    with ExitStack() as stack:
        entries = open_entries(root, listed.files, study.unpacked, stack)
        pairing = _pair(role, entries, found)
        theirs = [entry for entry in entries if entry not in pairing.by_products]
        stated = with_stated(role, pairing.pairs, theirs, found)
        require_space(folder.parent.parent, len(stated.pairs) * size[0] * size[1] * 3, "Preparing")
        masks = read_masks(role, stated.pairs, found)
        written = _write(role, stated.pairs, masks, size, role.config.exif, folder)
        exif = exif_choice(written.exif)
        if exif == "ignore":  # which only all the photographs together can tell
            shutil.rmtree(folder)
            written = _write(role, stated.pairs, masks, size, exif, folder)
    found += written.problems
    if exif is None:
        found.append(
            f"{role.key}.exif: some photographs have an EXIF orientation, and it is unclear which "
            "way up their masks were drawn. Set this to `apply` if they were drawn on the "
            "photographs as a viewer shows them, or to `ignore` if on the pixels as stored."
        )
    predicted = pairing.predicted + written.predicted
    if not written.pairs and not found:
        found.append(
            f"{root}: its {len(predicted):,} outlines are all untouched predictions, which are not "
            "truth. Accept or correct them with `lesionseg review`."
            if predicted
            else f"{root}: no images with masks were found. See docs/data.md for the layouts."
        )
    problems += [f"{role.label}:{problem}" if role.label else problem for problem in found]

    used = {
        entry.path for pair in written.pairs for entry in (pair.image, pair.mask)
    } | stated.files
    unreviewed = set(predicted)
    unused = (str(entry.path) for entry in theirs if entry.path not in used)
    labelled = Labelled(
        role,
        written.pairs,
        Store(folder),
        written.fits,
        written.lesion_fractions,
        stated,
        pairing.unpaired,
        predicted,
        [path for path in unused if path not in unreviewed],
        written.from_model,
        listed.official_files,
    )
    if role.dataset.is_own and not found:
        _tell(labelled, masks, exif == "ignore" or ("size", "ignore") in written.exif)
    return labelled


def _pair(role: DatasetRole, entries: list[Entry], problems: list[str]) -> Pairing:
    own = role.dataset.is_own
    pairing = own_pairs(role, entries, problems) if own else published_pairs(role, entries)
    if role.config.unpaired == "refuse" or not pairing.pairs:
        way_out = f" To leave such files out, set {role.key}.unpaired to skip."
        problems += [message + way_out * bool(pairing.pairs) for message in pairing.unpaired]
    return pairing


def _write(
    role: DatasetRole, pairs: list[Pair], masks: Masks, size: Size, exif: str | None, folder: Path
) -> _Written:
    written = _Written()

    def samples() -> Iterator[Sample]:
        for pair, decoded in decode_pairs(role, pairs, masks, size, exif, folder, written.problems):
            if decoded is None:
                written.predicted += [f"{pair.mask.path} ({pair.id})"] * bool(pair.polygons)
                continue
            written.pairs.append(pair)
            written.fits.append(decoded.fit)
            written.lesion_fractions.append(decoded.lesion_fraction)
            written.from_model += decoded.from_model
            if decoded.exif:
                written.exif[decoded.exif] += 1
            yield decoded.sample

    write_store(folder, size, samples())
    return written


def _tell(labelled: Labelled, masks: Masks, turned: bool) -> None:
    """Say what was decided, so that a person can see if it is wrong."""
    first = labelled.pairs[0]
    lines = [
        f"Found {len(labelled.pairs):,} pairs, such as {first.image.path} and {first.mask.path}."
    ]
    if masks.readings:
        readings = ", ".join(f"{how} ({n:,})" for how, n in masks.readings.most_common(4))
        lines.append(f"The masks were read as lesion on skin: {readings}.")
    if masks.filled:
        lines.append(f"{masks.filled:,} masks were only outlines, and have been filled.")
    if whole := labelled.lesion_fractions.count(1):
        lines.append(f"{whole:,} masks are lesion from edge to edge. Is any meant to be empty?")
    fits = [fit for fit in labelled.fits if fit]
    if len(fits) >= 8 and median(fits) < _POOR_FIT:
        lines.append(
            "Warning: most outlines do not follow a dark patch of their photograph. Are the masks "
            "numbered as the photographs are, and the same way up?"
        )
    if turned:
        lines.append("Masks drawn on the pixels as stored were turned by their photographs' EXIF.")
    if labelled.predicted:
        lines.append(
            f"{len(labelled.predicted):,} predictions that nobody has reviewed were left out."
        )
    if labelled.skipped:
        lines.append(f"{len(labelled.skipped):,} files without a partner were skipped, such as:")
        lines += [f"  {message.partition('. Add')[0]}" for message in labelled.skipped[:3]]
    say("\n".join(lines))
