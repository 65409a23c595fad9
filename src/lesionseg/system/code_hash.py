"""A fingerprint of the code that a step runs, found by following its imports."""

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

# Libraries whose release can change a result, by the name that imports them.
_DISTRIBUTIONS = {
    "albumentations": "albumentations",
    "cv2": "opencv-python-headless",
    "openvino": "openvino",
    "PIL": "pillow",
    "timm": "timm",
    "torch": "torch",
}
# A pattern is many times faster than parsing, and this runs before every `dvc repro`.
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)


def _source(module: str) -> str | None:
    if module.endswith(".py"):  # a researcher's own network
        return Path(module).read_text(encoding="utf-8")
    return _our_source(module)


@cache
def _our_source(module: str) -> str | None:
    top, *parts = module.split(".")
    if top != "lesionseg" or not parts:
        return None
    path = PACKAGE.joinpath(*parts)
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        # Listing the folder keeps `Study` from matching study.py where case is ignored.
        if file.parent.is_dir() and file.name in {entry.name for entry in file.parent.iterdir()}:
            return file.read_text(encoding="utf-8")
    return None


@cache
def _release(distribution: str) -> str:
    return version(distribution).partition("+")[0]  # CPU and CUDA builds are one release


def code_reached_from(*modules: str) -> dict[str, str]:
    """The source of each of our modules that these import, and the release of each library."""
    found: dict[str, str] = {}
    pending, visited = set(modules), set()
    while pending:
        module = pending.pop()
        visited.add(module)
        if library := _DISTRIBUTIONS.get(module.partition(".")[0]):
            found[library] = _release(library)
        elif (source := _source(module)) is not None:
            found[module] = source
            for whole, parent, names in _IMPORT.findall(source):
                children = {f"{parent}.{name}" for name in re.findall(r"\w+", names)}
                pending |= {whole or parent, *children} - visited
    return found


def code_hash(*modules: str) -> str:
    return hashlib.sha256(repr(sorted(code_reached_from(*modules).items())).encode()).hexdigest()


@cache
def package_hash() -> str:
    """Of every module and template, and of the libraries' releases."""
    files = [
        (path.relative_to(PACKAGE).as_posix(), path.read_bytes())
        for path in sorted(PACKAGE.rglob("*"))
        if path.suffix in (".py", ".jinja") or path.name == "papers-published.yaml"
    ]
    releases = [_release(name) for name in _DISTRIBUTIONS.values()]
    return hashlib.sha256(repr((files, releases)).encode()).hexdigest()
