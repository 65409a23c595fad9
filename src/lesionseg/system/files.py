"""Writing outputs so that a reader finds a whole one or none, and hashing them."""

import csv
import filecmp
import hashlib
import itertools
import json
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lesionseg.errors import UserError

_CHECKED_BYTES = 2**24


@contextmanager
def exclusive(path: Path, *, wait: bool = False) -> Iterator[None]:
    """Be the only process at work on `path`. The system frees the lock if this one is killed."""
    import filelock  # it loads asyncio, which commands that only read should not wait for

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(blocking=wait)
    except filelock.Timeout:
        raise UserError(f"Another run is writing {path}. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def staged_folder(out: Path, command: str = "") -> Iterator[Path]:
    """Yield an empty folder. If the block succeeds, its files replace those that we wrote in `out`.

    Every other file in `out` stays, at any depth. A reader never finds old and new files mixed.
    A `command` whose users choose `out` gives its name, and then never replaces another's results.
    """
    if out.is_file():
        raise UserError(f"{out} is a file. Give a folder.")
    out = out.resolve()
    partial = _beside(out, "partial")
    with exclusive(out):
        _publish(out)  # what a killed run had finished
        if command:
            _reserve(out, command)
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            yield partial
            claim(out, _files_below(partial), partial)
            partial.rename(_beside(out, "ready"))
            _publish(out)
        finally:
            _publish(out)  # again, if Ctrl-C cut it short
            shutil.rmtree(partial, ignore_errors=True)


def _reserve(out: Path, command: str) -> None:
    """The ledger's entry for the folder itself names the command that writes it."""
    ledger = _ledger(out)
    [owner] = ledger.get(".", [command])
    if owner != command and written(out):
        raise UserError(
            f"{out} holds another command's results, those of `{owner}`. Choose another folder."
        )
    write_json(_beside(out, "written"), ledger | {".": [command]})


def _publish(out: Path) -> None:
    """The waiting folder's name says how far this has come, so it can go on from any point."""
    ready, moving = _beside(out, "ready"), _beside(out, "moving")
    if ready.exists():
        for name in written(out):
            (out / name).unlink()
            with suppress(OSError):  # a folder that holds more stays
                for parent in Path(name).parents[:-1]:
                    (out / parent).rmdir()
        ready.rename(moving)
    if moving.exists():
        _merge(moving, out)


def _merge(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for entry in list(source.iterdir()):
            _merge(entry, target / entry.name)
        source.rmdir()
    elif source.is_file() and target.is_file() and filecmp.cmp(source, target, shallow=False):
        shutil.move(source, target)
    else:
        set_aside(target)
        shutil.move(source, target)  # which also works where the output folder is a mount point


def set_aside(path: Path) -> None:
    """Free this name for an output, and keep whatever has it."""
    if os.path.lexists(path):
        kept = path.rename(unused_name(path))
        print(f"{path} was not written here by lesionseg. It is now {kept}.", file=sys.stderr)


def unused_name(path: Path) -> Path:
    """Where to keep a file that is in the way."""
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def written(out: Path) -> set[str]:
    """The files below `out` that are still as we wrote them."""
    stamps = _ledger(out.resolve())
    return {name for name, known in stamps.items() if _stamp(out / name) in known}


def claim(out: Path, names: Iterable[str], source: Path | None = None) -> None:
    """Note that these files below `out` are ours, as they now are in `source`.

    Earlier versions stay in the note, since DVC may bring any of them back.
    """
    stamps = _ledger(out := out.resolve())
    for name in names:
        if stamp := _stamp((source or out) / name):
            stamps[name] = sorted({*stamps.get(name, ()), stamp})
    write_json(_beside(out, "written"), stamps)


def _ledger(out: Path) -> dict[str, list[str]]:
    try:
        return json.loads(_beside(out, "written").read_bytes())
    except (FileNotFoundError, ValueError):  # then nothing is ours, and nothing is deleted
        return {}


def _stamp(path: Path) -> str | None:
    """The size and a checksum, which survive copying. Nobody edits a huge file by hand."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return f"{path.stat().st_size}-{zlib.crc32(file.read(_CHECKED_BYTES)):08x}"


def _files_below(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _beside(out: Path, suffix: str) -> Path:
    return out.with_name(f".{out.name}.{suffix}")


@contextmanager
def staged_file(path: Path, writer: str = "") -> Iterator[Path]:
    """Yield a path to write, which replaces `path` if the block succeeds.

    Where no lock keeps others from writing `path` too, `writer` keeps their files apart.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}{writer}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def require_space(folder: Path, needed: int, purpose: str) -> None:
    free = shutil.disk_usage(folder).free
    if needed > free:
        raise UserError(
            f"{purpose} needs {needed / 1e6:,.0f} MB, and {folder} has {free / 1e6:,.0f} MB free. "
            "Make room, or move the study to a larger disk."
        )


def write_json(path: Path, value: object) -> None:
    with staged_file(path) as partial:
        partial.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Restore it or make it again.") from None


def read_output(path: Path, step: str) -> Any:
    """The JSON file that an earlier step should have left."""
    if not path.is_file():
        raise UserError(f"{path} is missing. Run `lesionseg {step}` first.")
    return read_json(path)


def read_csv(path: Path) -> list[dict[str, str]]:
    """A table that `write_csv` wrote."""
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_csv(
    path: Path, rows: Iterable[Mapping[str, object]], columns: Sequence[str] | None = None
) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    With `columns`, rows are written as they come. Otherwise they are the first row's keys.
    """
    if columns is None:
        rows = list(rows)
        columns = list(rows[0])

    def cell(value: object) -> object:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: cell(value) for key, value in row.items()} for row in rows)


def hash_file(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
