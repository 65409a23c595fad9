"""JSON and YAML as the records of a table, in the shapes that people give them."""

import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from ruamel.yaml import YAML, YAMLError

from lesionseg.data.words import heading_kind, split_named, split_word

Record = dict[str, object]

# The most bytes of each. A larger JSON file holds outlines, and YAML is slow to read.
LARGEST = {".json": 32 << 20, ".jsonl": 32 << 20, ".yaml": 2 << 20, ".yml": 2 << 20}
STATING = ("patient", "case", "split")  # the kinds of heading that mean the same at any depth
_DEEPEST = 3


def parsed(content: bytes, path: PurePath) -> Any:
    """None if it is not valid."""
    try:
        if path.suffix.lower() == ".jsonl":
            return list(map(json.loads, filter(bytes.strip, content.splitlines())))
        if path.suffix.lower() == ".json":
            return json.loads(content)
        return YAML(typ="safe").load(content)
    except (ValueError, TypeError, RecursionError, YAMLError):
        return None


def records_of(document: object) -> list[Record]:
    if isinstance(document, dict):
        document = _by_split(document) or _listed(document) or _by_key(document)
    elif isinstance(document, list) and document and all(map(_by_split, document)):
        document = _by_split(document[0]) if len(document) == 1 else _by_fold(document)
    if not isinstance(document, list) or not all(isinstance(one, dict) for one in document):
        return []
    return [dict(fields(record)) for record in document]


def fields(record: dict[Any, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[str, object]]:
    """Each value under a heading, such as `patient.id` for a nested one. A list is one cell."""
    for key, value in record.items():
        path = (*above, str(key))
        heading = path[-1] if heading_kind(path[-1]) in STATING else ".".join(path)
        if isinstance(value, dict) and len(path) < _DEEPEST:
            yield from fields(value, path)
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            yield heading, "; ".join(value)
        elif isinstance(value, str | int | float):
            yield heading, value


def _listed(document: dict[Any, Any]) -> object:
    """COCO's list of images, or else the only list of records."""
    lists = {
        key: items
        for key, items in document.items()
        if isinstance(items, list) and items and isinstance(items[0], dict)
    }
    return next(iter(lists.values())) if len(lists) == 1 else lists.get("images")


def _by_key(document: dict[Any, Any]) -> list[Record]:
    """From {image: record}, {image: patient} or {patient: [images]}."""
    if any(split_word(str(key)) for key in document):  # settings, such as YOLO's data.yaml
        return []
    return [
        {"key": key} | (one if isinstance(one, dict) else {"value": one})
        for key, one in document.items()
    ]


def _by_split(parts: object) -> list[Record]:
    """From {"train": [names or records], "test": [...]}. Training alone is no division."""
    lists = parts.items() if isinstance(parts, dict) else ()
    named = {key: one for key, one in lists if isinstance(one, list) and split_named(str(key))}
    if all(split_named(key) == "train" for key in named if named[key]):
        return []
    return [
        (item if isinstance(item, dict) else {"file": item}) | {"split": key}
        for key, items in named.items()
        for item in items
    ]


def _by_fold(folds: list[object]) -> list[Record]:
    """From nnU-Net's splits_final.json, which lists each fold's training and validation images."""
    return [
        {"file": record.get("file"), "fold": number}
        for number, parts in enumerate(folds)
        for record in _by_split(parts)
        if split_named(str(record["split"])) != "train"
    ]
