"""YOLO: a text file for each photograph. A line is a class's number, then x and y in fractions."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np

from lesionseg.data.decode.polygons import shapes
from lesionseg.data.decode.polygons.shapes import Drawing, Format, Shape
from lesionseg.data.fetch.archives import Entry
from lesionseg.errors import UserError

FORMAT = Format("YOLO", fills_line=True, in_fractions=True)
_SHAPE = re.compile(r"^\s*\d+(\.0*)?([ \t,;]+-?[\d.]+(e-?\d+)?){4}", re.MULTILINE)
_LISTS_OF_NAMES = ("classes.txt", "obj.names", "_darknet.labels")

Names = dict[str, str]  # of the classes, by number


def text_of(file: Entry) -> str:
    content = shapes.content_of(file)
    return content.decode(json.detect_encoding(content), "replace")


def recognises(text: str) -> bool:
    return bool(_SHAPE.search(text[:1000]))


def class_names(entries: Sequence[Entry]) -> dict[PurePosixPath, Names]:
    """By the folder of the file that lists them. Without one, classes go by their numbers."""
    from ruamel.yaml import YAML, YAMLError

    found = {}
    for file in entries:
        names = None
        with suppress(UserError, YAMLError, RecursionError, ValueError):
            if file.path.name.lower() in _LISTS_OF_NAMES:
                names = text_of(file).strip().splitlines()
            elif file.path.suffix.lower() in (".yaml", ".yml") and file.size < 100_000:
                settings = YAML(typ="safe").load(text_of(file))
                names = settings.get("names") if isinstance(settings, dict) else None
        if isinstance(names, list | dict):
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            found[file.path.parent] = {
                str(number): name.strip() for number, name in pairs if isinstance(name, str)
            }
    return found


def read(file: Entry, text: str, lists: dict[PurePosixPath, Names]) -> Drawing:
    names = next((lists[folder] for folder in file.path.parents if folder in lists), {})
    lines = enumerate((line.split() for line in text.splitlines()), start=1)
    drawn = [_shape(at, words, names) for at, words in lines if words and words[0][0] != "#"]
    return Drawing(file, FORMAT, drawn)


def _shape(line: int, words: list[str], names: Names) -> Shape:
    try:
        index, *values = map(float, words)
    except ValueError:
        raise ValueError(f"line {line} is not numbers, with points and spaces") from None
    if not index.is_integer() or len(values) < 4 or len(values) % 2:
        raise ValueError(f"line {line} is not a class, then an x and a y for each point")
    number, points = str(int(index)), shapes.as_points(values)
    if abs(points - 0.5).max() > 0.6:
        raise ValueError(f"line {line} is not in fractions of the photograph's size, from 0 to 1")
    label = names.get(number) or number
    if len(points) == 2:  # a centre, then a width and a height
        return shapes.box(label, points[0] + np.outer([-0.5, 0.5], points[1]), number)
    return shapes.polygon(label, [points], number, slack=1e-5)
