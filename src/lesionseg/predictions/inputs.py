"""Finding the photographs to outline, and naming their outputs."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from lesionseg.data import names
from lesionseg.data.decode.images import Size, measure, read_photograph, require_readable
from lesionseg.data.decode.masks import is_drawing
from lesionseg.data.predicted.records import MASK, OVERLAY
from lesionseg.data.predicted.stamp import is_overlay
from lesionseg.errors import UserError

_LONGEST_STEM = 225  # bytes. File systems allow 255, and a mask adds to it as it is written.
# Photographs that we cannot decode: cameras' raw files, DICOM and JPEG XL.
_UNREAD = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2", ".dcm", ".jxl"}


def read_image(path: Path) -> bytes:
    try:
        require_readable(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


@dataclass
class Inputs:
    stems: dict[Path, str] = field(default_factory=dict)  # for each picture's outputs
    named: set[Path] = field(default_factory=set)  # given as files, so outlined whatever they hold
    passed_over: list[Path] = field(default_factory=list)

    def is_mask(self, path: Path, picture: Image.Image) -> bool:
        """Most masks are known only by their content, once they have been decoded."""
        return path not in self.named and is_drawing(picture)


def find_inputs(given: Sequence[Path], size: Size, problems: list[str]) -> Inputs:
    inputs = Inputs()
    found: dict[str, tuple[Path, Path]] = {}  # each once, with its path below the input
    for place in given:
        if not place.is_dir():
            inputs.named.add(found.setdefault(os.path.abspath(place), (place, Path(place.name)))[0])
            continue
        files = list(names.walk(place, problems))
        pictures = [path for path in files if names.is_photograph(path) or _is_unmarked(path)]
        stems = {(path.parent, names.fold(path.stem)) for path in pictures}
        problems += [
            f"{path}: this format cannot be read. Save a JPEG of it beside it."
            for path in files
            if path.suffix.lower() in _UNREAD and (path.parent, names.fold(path.stem)) not in stems
        ]
        photographs = [path for path in pictures if not _is_named_as_outline(path, stems)]
        inputs.passed_over += sorted({*pictures} - {*photographs})
        if not photographs:
            problems.append(f"{place} holds no photographs.")
        for path in photographs:
            found.setdefault(os.path.abspath(path), (path, path.relative_to(place)))

    below = dict(found.values())
    # The mask a.png must not make the outputs of a.jpg take a longer name.
    for path in (path for group in _clashes(_own_stems(below)) for path in group):
        if path.suffix.lower() not in (".jpg", ".jpeg"):
            with suppress(UserError):  # it is listed when its turn comes
                if inputs.is_mask(path, read_photograph(read_image(path), str(path), size)[0]):
                    del below[path]
                    inputs.passed_over.append(path)
    for path, stem in name_outputs(below).items():
        if len(os.fsencode(os.path.basename(stem))) > _LONGEST_STEM:
            problems.append(f"{path}: its name is too long for a mask to share. Shorten it.")
        else:
            inputs.stems[path] = stem
    return inputs


def _is_unmarked(path: Path) -> bool:
    """A picture that was saved with no suffix."""
    if not path.suffix:
        with suppress(UserError):
            return bool(measure(read_image(path), str(path)))
    return False


def _is_named_as_outline(path: Path, stems: set[tuple[Path, str]]) -> bool:
    name, stem = names.fold(path.name), names.fold(path.stem)
    if name.endswith(OVERLAY):
        with suppress(OSError), path.open("rb") as file:
            return is_overlay(file.read(1024))
    bare = names.without_mask_mark(stem)
    return name.endswith(MASK) or (bare != stem and (path.parent, bare) in stems)


def name_outputs(images: dict[Path, Path]) -> dict[Path, str]:
    """A stem for each image's outputs. Equal stems gain their folders, and then their suffixes."""
    stems = _own_stems(images)
    for group in _clashes(stems):
        parent = os.path.commonpath([os.path.abspath(image.parent) for image in group])
        if len({os.path.abspath(image.parent) for image in group}) > 1:
            for image in group:
                stems[image] = Path(os.path.relpath(image.with_suffix(""), parent)).as_posix()
    for group in _clashes(stems):
        for image in group:
            stems[image] += image.suffix
    while groups := _clashes(stems):  # names that differ only in letter case, for one
        for group in groups:
            for number, image in enumerate(group[1:], start=2):
                stems[image] += f"-{number}"
    return stems


def _own_stems(images: dict[Path, Path]) -> dict[Path, str]:
    return {image: (below.parent / below.stem).as_posix() for image, below in images.items()}


def _clashes(stems: dict[Path, str]) -> list[list[Path]]:
    claims = defaultdict(list)
    for image, stem in stems.items():
        claims[names.fold(stem)].append(image)
    return [group for group in claims.values() if len(group) > 1]
