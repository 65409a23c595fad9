"""A source's files as one flat list, with zips read in place and other archives unpacked."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from lesionseg.data import names
from lesionseg.errors import UserError
from lesionseg.system.files import exclusive, require_space, staged_folder

# Photographs shrink at most a few times. The allowance is for small archives of plain masks.
_MAX_EXPANSION = 100
_EXPANSION_ALLOWANCE = 256 << 20
MAX_FILE_BYTES = 2 << 30


@dataclass(frozen=True, eq=False)
class Entry:
    path: PurePosixPath  # an archive counts as a folder of its own name
    size: int
    _read: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > 100 << 20 and names.is_image(self.path):
            from lesionseg.data.decode.images import require_readable  # listing needs no decoder

            require_readable(self.size, str(self.path))
        if self.size > MAX_FILE_BYTES:
            raise UserError(
                f"{self.path}: over the limit of {MAX_FILE_BYTES:,} bytes for one file."
            )
        try:
            return self._read()
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise UserError(f"{self.path}: could not be read ({error}).") from None


def open_entries(
    root: Path, checksums: dict[str, str], unpack_to: Path, stack: ExitStack
) -> list[Entry]:
    """The entries of the files below `root`. They can be read until `stack` closes."""
    entries = []
    for name, checksum in checksums.items():
        # With tens of thousands of files, pathlib would take longer than the disk.
        file, shown = os.path.join(root, name), PurePosixPath(name)
        try:
            size = os.path.getsize(file)
        except OSError:
            cause = "has gone since it was listed. Run `lesionseg download`"
            raise UserError(f"{file} {cause}.") from None
        # An address need not end in the file's extension.
        alone = len(checksums) == 1 and not (names.is_table(shown) or names.is_image(shown))
        if not (names.is_archive(shown) or alone):
            entries.append(Entry(shown, size, partial(_read_file, file)))
            continue
        path = Path(file)
        if zipfile.is_zipfile(path) and _start_of(path).startswith(b"PK"):
            members = _zip_members(path, stack)
        else:
            members = _unpacked_members(path, unpack_to / checksum.partition(":")[2][:16])
        folder = PurePosixPath(names.without_archive_suffix(name))
        if all(member.path.parts[0] == folder.name for member in members):
            folder = folder.parent
        entries += [Entry(folder / member.path, member.size, member._read) for member in members]
    return entries


def entries_below(folder: Path) -> list[Entry]:
    """A folder's files, with the records that `predict` hides there. Archives stay closed."""
    records = folder / names.PREDICTION_RECORDS
    paths = [*names.walk(folder), *(records.rglob("*.json") if records.is_dir() else ())]
    return [
        Entry(PurePosixPath(*path.relative_to(folder).parts), path.stat().st_size, path.read_bytes)
        for path in paths
    ]


def _read_file(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def _check_members(archive: Path, members: Iterable[tuple[str, int]]) -> int:
    """Refuse an archive that is built to do harm. Returns its unpacked size."""
    size, total = archive.stat().st_size, 0
    for name, member_size in members:
        path = PureWindowsPath(name)  # it understands both kinds of slash
        if path.anchor or ".." in path.parts:
            raise UserError(
                f"{archive}: '{name}' points outside the archive's folder. It is unsafe."
            )
        total += member_size
        if total > _MAX_EXPANSION * size + _EXPANSION_ALLOWANCE:
            raise UserError(
                f"{archive}: its {size:,} bytes would expand to {total:,} or more, over "
                f"{_MAX_EXPANSION} times as many. If you trust it, unpack it and give the folder."
            )
    return total


def _zip_members(path: Path, stack: ExitStack) -> list[Entry]:
    try:
        archive = stack.enter_context(zipfile.ZipFile(path))
    except zipfile.BadZipFile as error:
        raise UserError(f"{path}: a damaged zip ({error}). Fetch it again.") from None
    _check_members(path, ((info.filename, info.file_size) for info in archive.infolist()))
    opened = {os.getpid(): archive}

    def read(info: zipfile.ZipInfo) -> bytes:
        if os.getpid() not in opened:  # a forked worker would share the position in the file
            opened[os.getpid()] = zipfile.ZipFile(path)
        return opened[os.getpid()].read(info)

    members = []
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if info.flag_bits & 0x1:
            raise UserError(f"{path}: it needs a password. Unpack it and give the folder.")
        if not info.flag_bits & 0x800:
            with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so
                name = name.encode("cp437").decode()
        member = PurePosixPath(name)
        is_record = f"{names.PREDICTION_RECORDS}/" in name and name.endswith(".json")
        parts = [part for part in member.parts if not (is_record and part == ".predictions")]
        if not name.endswith("/") and not any(map(names.is_litter, parts)):
            members.append(Entry(member, info.file_size, partial(read, info)))
    return members


def _unpacked_members(archive: Path, folder: Path) -> list[Entry]:
    """RAR, 7z and tar cannot be read in any order, so they are unpacked, once."""
    start = _start_of(archive).lstrip(b"\xef\xbb\xbf \r\n\t")
    if start.startswith(b"<"):
        raise UserError(
            f"{archive}: a web page, not an archive. Fetch the file from its direct address."
        )
    if start.startswith(b"PK") or not start:
        raise UserError(
            f"{archive}: cut short, at {archive.stat().st_size:,} bytes. Fetch it again."
        )
    with exclusive(folder.parent, wait=True):
        if not folder.exists():
            with staged_folder(folder) as partial_folder:
                _unpack(archive, partial_folder)
    return entries_below(folder)


def _unpack(archive: Path, folder: Path) -> None:
    try:
        import libarchive
    except (OSError, AttributeError, TypeError):  # how it fails without the system's library
        raise UserError(
            f"{archive}: reading it needs libarchive (Debian: libarchive13). "
            "Install that, or unpack the archive and give the folder."
        ) from None
    try:
        with libarchive.file_reader(str(archive)) as members:
            size = _check_members(archive, ((str(m.pathname), m.size or 0) for m in members))
        require_space(folder, size, f"Unpacking {archive.name}")
        with libarchive.file_reader(str(archive)) as members:
            for member in members:
                if member.isdir:
                    continue
                target = folder / member.pathname
                if not member.isfile or member.islnk or target.exists():
                    raise UserError(
                        f"{archive}: '{member.pathname}' is a link, or is there twice. "
                        "If you trust the archive, unpack it and give the folder."
                    )
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    file.writelines(member.get_blocks())
    except libarchive.ArchiveError as error:
        raise UserError(
            f"{archive}: not an archive that can be read ({error.msg}). "
            "Fetch it again, or unpack it and give the folder."
        ) from None
