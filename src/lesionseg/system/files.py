"""Writing outputs so that a reader finds a whole one or none, and hashing them."""

import csv
import hashlib
import json
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lesionseg.errors import UserError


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
def staged_folder(out: Path, names: Collection[str]) -> Iterator[Path]:
    """Yield an empty folder, which replaces `out` if the block succeeds.

    `names` is all that the step writes there. Anything else in `out` is not ours to delete.
    """
    out = out.resolve()
    present = {path.name for path in out.iterdir()} if out.exists() else set()
    locks = {f".{name}.lock" for name in names}
    foreign = sorted(present - {*names, *locks, ".DS_Store", "Thumbs.db", "desktop.ini"})
    if foreign:
        raise UserError(
            f"{out} holds '{foreign[0]}', which this step does not write, and the step replaces "
            "its whole folder. Move that away, or choose another folder with --out."
        )
    partial, old = (out.with_name(f".{out.name}.{suffix}") for suffix in ("partial", "old"))

    def tidy() -> None:
        for folder in (partial, old):
            shutil.rmtree(folder, ignore_errors=True)

    with exclusive(out):
        tidy()
        partial.mkdir()
        try:
            yield partial
            if out.exists():
                out.rename(old)
            partial.rename(out)
        finally:
            tidy()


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
