"""What a file's name says about it, whichever system it was saved on."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path, PurePath

from lesionseg.errors import UserError

_LOSSY_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".heic", ".heif", ".avif", ".jp2"}
_IMAGE_SUFFIXES = _LOSSY_SUFFIXES | {
    ".png",
    ".bmp",
    ".tif",
    ".tiff",
    ".gif",
    ".ppm",
    ".pgm",
    ".pbm",
}
_ARCHIVE = re.compile(r"\.(zip|rar|7z|tar|tgz|tar\.(gz|bz2|xz|zst))$", re.IGNORECASE)
PREDICTION_RECORDS = ".predictions/records"  # hidden, and no litter
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "@eadir", "icon\r"}
_MASK_MARK = r"(?:mask|segmentation|seg|gt|groundtruth|label)"
_MASK_AFFIX = re.compile(rf"[ _.-]{_MASK_MARK}$|^{_MASK_MARK}(?:[ _.-]|$)", re.IGNORECASE)


def fold(text: str) -> str:
    """Equal for names that differ only in letter case, or in how accents are encoded."""
    return unicodedata.normalize("NFC", text).casefold()


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in _IMAGE_SUFFIXES


def is_photograph(path: PurePath) -> bool:
    """An image that is not one of the superpixel maps that lie among ISIC's photographs."""
    return is_image(path) and not fold(path.stem).endswith("_superpixels")


def is_lossy(path: PurePath) -> bool:
    return path.suffix.lower() in _LOSSY_SUFFIXES


def is_table(path: PurePath) -> bool:
    return path.suffix.lower() in (".csv", ".tsv", ".txt")


def is_archive(path: PurePath) -> bool:
    return bool(_ARCHIVE.search(path.name))


def without_archive_suffix(name: str) -> str:
    return _ARCHIVE.sub("", name)


def without_mask_mark(stem: str) -> str:
    return _MASK_AFFIX.sub("", stem, count=1)


def is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def walk(
    folder: Path, problems: list[str] | None = None, _above: frozenset[str] = frozenset()
) -> Iterator[Path]:
    """Every file below `folder` that is not litter, in order. Links are followed.

    A broken link is added to `problems` if that is given, and is otherwise an error.
    """
    real = os.path.realpath(folder)
    if real in _above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_litter(entry.name):
            continue
        if entry.is_dir():
            yield from walk(Path(entry.path), problems, _above | {real})
        elif entry.is_file():
            yield Path(entry.path)
        elif entry.is_symlink():
            problem = f"{entry.path} is a link to nothing. Mend it or remove it."
            if problems is None:
                raise UserError(problem)
            problems.append(problem)
