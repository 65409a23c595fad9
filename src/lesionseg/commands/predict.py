"""Masks for image files and folders."""

import os
import secrets
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from lesionseg.data import names
from lesionseg.data.decode.images import encode
from lesionseg.data.predicted.stamp import MARK
from lesionseg.errors import Problems, UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Prediction, Predictor
from lesionseg.reporting.pictures import PREDICTED_COLOUR, draw_outline
from lesionseg.system.files import staged_file, write_csv
from lesionseg.system.parallel import map_files

TABLE = "predictions.csv"
_MASK, _OVERLAY = "_segmentation.png", "_overlay.jpg"
_COLUMNS = ("image", "mask", "width", "height", "area", "fraction", "confidence", "review")
_OVERLAY_SIDE = 512


@dataclass
class Batch:
    written: int = 0
    to_review: int = 0
    problems: list[str] = field(default_factory=list)  # one for each input that gave no mask
    passed_over: int = 0  # masks and overlays that lay among the photographs


def read_image(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def predict(
    bundle: Bundle, inputs: Sequence[Path], out: Path, overlays: bool = False, table: bool = False
) -> Batch:
    """A file that cannot be read does not stop the others."""
    batch = Batch()
    stems = _name_outputs(_find(inputs, batch))
    suffixes = (_MASK, _OVERLAY) if overlays else (_MASK,)
    targets = [out / f"{stem}{suffix}" for stem in stems.values() for suffix in suffixes]
    _protect([*targets, out / TABLE] if table else targets, list(stems))
    predictor = Predictor(bundle, many=len(stems) > 1)
    writer = secrets.token_hex(4)

    def outline(image: Path) -> tuple[object, ...]:
        found = predictor.predict(read_image(image), str(image))
        for suffix in suffixes:
            with staged_file(out / f"{stems[image]}{suffix}", writer) as partial:
                partial.write_bytes(found.png() if suffix == _MASK else _overlay(found))
        area, (height, width) = found.area, found.mask.shape
        shares = round(area / found.mask.size, 6), round(found.confidence, 4)
        return str(image), stems[image] + _MASK, width, height, area, *shares, found.review

    def rows() -> Iterator[dict[str, object]]:
        for _, row in map_files(outline, list(stems), "Predicting", batch.problems):
            batch.written += 1
            batch.to_review += bool(row[-1])
            yield dict(zip(_COLUMNS, row, strict=True))

    if table:
        with staged_file(out / TABLE, writer) as partial:
            write_csv(partial, rows(), _COLUMNS)
    else:
        deque(rows(), maxlen=0)
    return batch


def _find(inputs: Sequence[Path], batch: Batch) -> dict[Path, Path]:
    """Each photograph once, with its path below the input that holds it."""
    found: dict[str, tuple[Path, Path]] = {}
    for given in inputs:
        if not given.is_dir():
            found.setdefault(os.path.abspath(given), (given, Path(given.name)))
            continue
        images = [path for path in names.walk(given, batch.problems) if names.is_photograph(path)]
        photographs = [path for path in images if not _is_outline(path)]
        batch.passed_over += len(images) - len(photographs)
        if not photographs:
            batch.problems.append(f"{given} holds no photographs.")
        for path in photographs:
            found.setdefault(os.path.abspath(path), (path, path.relative_to(given)))
    return dict(found.values())


def _is_outline(path: Path) -> bool:
    name = names.fold(path.name)
    return name.endswith(_MASK) or (name.endswith(_OVERLAY) and _is_ours(path))


def _name_outputs(images: dict[Path, Path]) -> dict[Path, str]:
    """A stem for each image's outputs. Equal stems gain their folders, and then their suffixes."""
    stems = {image: (below.parent / below.stem).as_posix() for image, below in images.items()}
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


def _clashes(stems: dict[Path, str]) -> list[list[Path]]:
    claims = defaultdict(list)
    for image, stem in stems.items():
        claims[names.fold(stem)].append(image)
    return [group for group in claims.values() if len(group) > 1]


def _protect(targets: Sequence[Path], images: Sequence[Path]) -> None:
    """Only what lesionseg predicted may be replaced, and not if it is an input."""
    existing = [target for target in targets if target.exists()]
    given = {image.resolve() for image in images} if existing else set()
    if problems := [
        f"{target} exists and is not an earlier prediction. Move it, or choose another --out."
        for target in existing
        if target.resolve() in given or not _is_ours(target)
    ]:
        raise Problems("the outputs", problems)


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(128)
    return MARK in start or start.startswith(f"{','.join(_COLUMNS)}\n".encode())


def _overlay(found: Prediction) -> bytes:
    picture = found.picture.copy()
    picture.thumbnail((_OVERLAY_SIDE, _OVERLAY_SIDE))
    pixels = np.array(picture)
    draw_outline(pixels, found.mask, PREDICTED_COLOUR)
    return encode(Image.fromarray(pixels), "JPEG", quality=90, comment=MARK)
