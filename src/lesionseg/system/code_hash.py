"""A fingerprint of the code that can change a result, found by following the names that it uses.

It is blind to comments, docstrings, formatting, messages, and definitions that nothing reaches.
"""

import ast
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path

from lesionseg.errors import UserError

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
# These talk to the user, or decide where work is kept and how fast it goes.
_PLUMBING = tuple(
    f"lesionseg.{name}."
    for name in (
        *("errors", "schema", "study"),
        *("system.code_hash", "system.files.staged_folder", "system.process"),
        *("system.retries", "system.s3", "system.secrets", "system.storage", "system.terminal"),
        *("data.fetch.remote", "data.fetch.transfer", "data.problems"),
    )
)
# Training draws a sheet of samples, which is no reason to train again.
_BESIDE = {"lesionseg.steps.train": ("lesionseg.reporting.",)}
# One of their entries counts only as a root of its own, so adding another changes nothing.
_TABLES = ("DATASETS", "NETWORKS", "RECIPES")
_MESSAGES = ("say", "problems.append")
_EVERYTHING, _ON_IMPORT = "*", ""


@dataclass
class _Statement:
    """One of a module's top level."""

    tokens: list[str] = field(default_factory=list)
    uses: set[str] = field(default_factory=set)  # dotted names, as they are written
    imports: dict[str, str] = field(default_factory=dict)

    def read(self, node: object) -> None:
        """Note what `node` does. Unlike `ast.dump`, the same in every version of Python."""
        if isinstance(node, list):
            for item in node:
                self.read(item)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            self.imports |= _bindings(node)
        elif name := _dotted(node):
            self.uses.add(name)
            self.tokens.append(name)
        elif isinstance(node, ast.Constant):
            self.tokens.append(repr(node.value))
        elif isinstance(node, ast.Raise):
            self.tokens.append("raise")
        elif not isinstance(node, ast.AST):
            self.tokens.append(repr(node))
        elif not _is_talk(node):
            self.tokens.append(f"{type(node).__name__}(")
            for key, value in ast.iter_fields(node):
                if value:
                    self.tokens.append(f"{key}=")
                    self.read(value)
                if key in ("annotation", "returns") and isinstance(value, ast.Constant):
                    self.read(ast.parse(str(value.value)).body)  # a type in quotation marks
            self.tokens.append(")")


@dataclass
class _Module:
    imports: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, list[ast.AST]] = field(default_factory=lambda: defaultdict(list))


def code_hash(*roots: str) -> str:
    """Each root is a module, `module:name`, `module:TABLE[key]`, or a network's .py file."""
    ignored = (*_PLUMBING, *(name for root in roots for name in _BESIDE.get(root, ())))
    pending = {_split_root(root) for root in roots}
    visited, found = set(), set()
    while pending:
        visited.add(symbol := pending.pop())
        if not ".".join([*symbol, ""]).startswith(ignored):
            text, reached = _describe(*symbol)
            found.add(text)
            pending |= reached - visited
    return hashlib.sha256("\n".join(sorted(found)).encode()).hexdigest()


def _split_root(root: str) -> tuple[str, str]:
    if root.endswith(".py"):  # its content keys the caches below, and its path counts for nothing
        try:
            return ast.unparse(ast.parse(Path(root).read_bytes())) + "\n", _EVERYTHING
        except SyntaxError as error:
            raise UserError(f"{root}, line {error.lineno}: {error.msg}.") from None
    module, _, name = root.partition(":")
    return module, name or _EVERYTHING


@cache
def _describe(module: str, name: str) -> tuple[str, frozenset[tuple[str, str]]]:
    """The text that stands for one name of a module, and the names that it leads to."""
    if library := _DISTRIBUTIONS.get(module):
        return f"{library} {_release(library)}", frozenset()
    if (parsed := _parse(module)) is None:
        return "", frozenset()
    if name == _EVERYTHING:
        return "", frozenset((module, each) for each in parsed.definitions)
    reached = {(module, _ON_IMPORT)}
    if name not in parsed.definitions:
        origin = parsed.imports.get(name)
        return "", frozenset(reached | {_locate(origin)} if origin else reached)
    statement = _Statement()
    statement.read(parsed.definitions[name])
    for use in sorted(statement.uses):
        first, dot, rest = use.partition(".")
        if origin := statement.imports.get(first) or parsed.imports.get(first):
            statement.tokens.append(origin)
            reached.add(_locate(origin + dot + rest))
        elif first in parsed.definitions:
            reached.add((module, first))
    return " ".join(statement.tokens), frozenset(reached)


def _locate(dotted: str) -> tuple[str, str]:
    """Divide a name into a module and what it takes from there."""
    module, *parts = dotted.split(".")
    while parts and _file(f"{module}.{parts[0]}"):
        module += f".{parts.pop(0)}"
    return module, parts[0] if parts else _EVERYTHING


@cache
def _file(module: str) -> Path | None:
    top, _, below = module.partition(".")
    if top != "lesionseg" or not below:
        return None
    path = PACKAGE.joinpath(*below.split("."))
    # Listing the folder keeps `Study` from matching study.py where case is ignored.
    names = os.listdir(path.parent) if path.parent.is_dir() else []
    if f"{path.name}.py" in names:
        return path.with_suffix(".py")
    return path / "__init__.py" if path.name in names else None


@cache
def _parse(module: str) -> _Module | None:
    """`module` is one of ours by name, or else source text."""
    if not (source := module if "\n" in module else (file := _file(module)) and file.read_bytes()):
        return None
    parsed = _Module()
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef) and node.bases and module.endswith(".config"):
            node.body = [member for member in node.body if not _resolves_settings(member)]
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            parsed.definitions[node.name].append(node)
            continue
        for inner in ast.walk(node):
            if isinstance(inner, ast.Import | ast.ImportFrom):
                parsed.imports |= _bindings(inner)
        for name, definition in _definitions(node):
            parsed.definitions[name].append(definition)
    return parsed


def _definitions(node: ast.stmt) -> Iterator[tuple[str, ast.AST]]:
    match node:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
            if name not in _TABLES:
                yield name, node
            elif isinstance(value, ast.Dict):
                for key, entry in zip(value.keys, value.values, strict=True):
                    yield f"{name}[{getattr(key, 'value', '')}]", entry
        case ast.Import() | ast.ImportFrom() | ast.If(ast.Name("TYPE_CHECKING")):
            pass
        case _ if not _is_talk(node):
            yield _ON_IMPORT, node


def _resolves_settings(member: ast.stmt) -> bool:
    """Fields, defaults and validators act through the settings, which are fingerprinted."""
    if not isinstance(member, ast.FunctionDef):
        return True
    decorators = [ast.unparse(decorator) for decorator in member.decorator_list]
    return member.name == "defaults_for" or any("_validator(" in text for text in decorators)


def _is_talk(node: ast.AST) -> bool:
    """Whether it is a docstring, a message, or the label of a progress bar."""
    match node:
        case ast.Expr(ast.Constant()) | ast.keyword(
            "description", ast.Constant() | ast.JoinedStr()
        ):
            return True
        case ast.Expr(ast.Call(function)):
            return _dotted(function) in _MESSAGES
    return False


def _dotted(node: object) -> str | None:
    if isinstance(node, ast.Attribute):
        return (owner := _dotted(node.value)) and f"{owner}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _bindings(node: ast.Import | ast.ImportFrom) -> dict[str, str]:
    """Each name that an import binds, and the dotted name of what it stands for."""
    if isinstance(node, ast.ImportFrom):
        return {each.asname or each.name: f"{node.module}.{each.name}" for each in node.names}
    tops = ((each, each.name.partition(".")[0]) for each in node.names)
    return {each.asname or top: each.name if each.asname else top for each, top in tops}


@cache
def _release(distribution: str) -> str:
    return version(distribution).partition("+")[0]  # CPU and CUDA builds are one release
