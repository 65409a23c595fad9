"""One HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from pathlib import Path

import jinja2

from lesionseg.system.files import staged_file


def embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def write_page(path: Path, **content: object) -> None:
    loader = jinja2.PackageLoader("lesionseg", "reporting")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    with staged_file(path) as partial:
        partial.write_text(
            environment.get_template("report.html.jinja").render(content), encoding="utf-8"
        )


def picture_page(jpegs: Sequence[Path]) -> str:
    """A self-contained page of these pictures, one below another."""
    sources = (embedded(file.read_bytes(), "jpeg") for file in jpegs)
    return "\n".join(
        ["<!doctype html>", *(f'<p><img alt="" src="{data}"></p>' for data in sources)]
    )
