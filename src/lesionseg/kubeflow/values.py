"""Settings as plain values, before they are checked."""

import json
from collections.abc import Iterator
from typing import Any

from lesionseg.config import parse_yaml
from lesionseg.errors import UserError

Values = dict[str, Any]


def without_nulls(values: Values) -> Values:
    """In params.yaml, a null is the same as no key."""
    return {
        section: {key: value for key, value in keys.items() if value is not None}
        if isinstance(keys, dict)
        else keys
        for section, keys in values.items()
        if keys
    }


def texts_in(values: object) -> Iterator[tuple[Values, str, str]]:
    """Each text at any depth: the section that holds it, its key, and itself."""
    if isinstance(values, list):
        for item in values:
            yield from texts_in(item)
    elif isinstance(values, dict):
        for key, value in values.items():
            yield from [(values, key, value)] if isinstance(value, str) else texts_in(value)


def one_line(values: Values) -> str:
    """JSON, which is also YAML."""
    return json.dumps(values, ensure_ascii=False, default=str)


def overridden(values: Values, overrides: str, field: str = "overrides") -> Values:
    """`overrides` is YAML, which may be one line, such as {train: {batch_size: 16}}."""
    changes = parse_yaml(overrides, where=field)
    if not isinstance(changes, dict):
        raise UserError(f"{field}: found '{overrides}'. Write it as {{train: {{epochs: 3}}}}.")
    return merged(values, changes)


def merged(values: Any, changes: Any) -> Any:
    if not (isinstance(values, dict) and isinstance(changes, dict)):
        return changes
    return values | {key: merged(values.get(key), change) for key, change in changes.items()}
