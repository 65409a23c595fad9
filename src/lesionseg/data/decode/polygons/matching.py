"""Finding the photograph that a file of outlines is about."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import PurePosixPath
from urllib.parse import unquote

from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import fold, is_image
from lesionseg.errors import UserError

# What Label Studio puts before the name of an uploaded file.
_UPLOAD = re.compile(r"^[0-9a-f]{8}(-|__)")
# What ImageJ calls a shape that has no name: its position.
_POSITION = re.compile(r"\d{4,}(-\d{4,}){1,2}(-\d+)?")
_MOST_COMPARED = 100
_FILLERS = {"roi", "rois", "roiset", "jpg", "jpeg", "png", "tif", "tiff", "bmp"}


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", fold(name)))


def _folders(*paths: PurePosixPath) -> set[str]:
    return {fold(part) for path in paths for part in path.parts[:-1]} - {".."}


class Photographs:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_path: dict[str, Entry] = {}
        self._by_folder: dict[PurePosixPath, list[Entry]] = defaultdict(list)
        # By the words of the stem, alone and with each folder, since thousands may share one stem.
        self._by_stem: dict[tuple[tuple[str, ...], str], set[Entry]] = defaultdict(set)
        for entry in entries:
            self._by_path[fold(str(entry.path))] = entry
            self._by_folder[entry.path.parent].append(entry)
            for folder in ("", *_folders(entry.path)):
                self._by_stem[_words(entry.path.stem), folder].add(entry)

    def stated(self, file: PurePosixPath, name: str) -> Entry | None:
        """The photograph that a file names, perhaps by its path on another computer."""
        path = PurePosixPath(name.replace("\\", "/"))
        if exact := self._by_path.get(fold(posixpath.normpath(file.parent / path))):
            return exact
        decoded = PurePosixPath(unquote(str(path)))
        for form in (path, decoded, decoded.parent / _UPLOAD.sub("", decoded.name)):
            if found := self._nearest(
                _words(form.stem if is_image(form) else form.name), file, form
            ):
                return found
        return None

    def same_stem(self, file: PurePosixPath) -> Entry | None:
        """'mole.txt' and 'mole.jpg.txt' are both of 'mole.jpg'."""
        bare = PurePosixPath(file.stem)
        return self._nearest(_words(bare.stem if is_image(bare) else bare.name), file, bare)

    def implied(self, file: PurePosixPath) -> tuple[Entry | None, str]:
        """The photograph that the file or its folder is named after, and the name's other words.

        Failing that, it is the only photograph in the file's folder.
        """
        own, rest = self.same_stem(file), ""
        if not own:
            own, rest = self._within(file.stem, file)
        # In the set '7.zip', '1.roi' is the first shape on '7.jpg', even if there is a '1.jpg'.
        above = self._within(file.parent.name, file)[0]
        if own and (above in (None, own) or own.path.parent == file.parent):
            return own, rest
        numbered = re.search(r"\d", file.stem) and not _POSITION.fullmatch(file.stem)
        for folder in file.parents[:2]:
            found, rest = self._within(folder.name, file)
            if found:
                return found, file.stem if re.search(r"[^\W\d_]", file.stem) else rest
            if beside := self._by_folder.get(folder):
                # 'mole_7.roi' beside 'mole_8.jpg' is not that photograph's.
                return beside[0] if len(beside) == 1 and not numbered else None, file.stem
            numbered = numbered or bool(re.search(r"\d", folder.name))
        return None, ""

    def _within(self, name: str, file: PurePosixPath) -> tuple[Entry | None, str]:
        """The longest name left by dropping words at the ends. Numbers tell photographs apart."""
        words = _words(name)
        numbers = [at for at, word in enumerate(words) if re.search(r"\d", word)]
        for length in range(len(words), 0, -1):
            for start in range(len(words) - length + 1):
                end = start + length
                whole = all(start <= at < end for at in numbers)
                if whole and (found := self._nearest(words[start:end], file, PurePosixPath())):
                    rest = words[:start] + words[end:]
                    return found, " ".join(word for word in rest if word not in _FILLERS)
        return None, ""

    def _nearest(
        self, stem: tuple[str, ...], file: PurePosixPath, name: PurePosixPath
    ) -> Entry | None:
        """Of the photographs with this stem, the one whose folders are most like the file's."""
        if (stem, "") not in self._by_stem:
            return None
        folders = _folders(file, name)
        groups = (self._by_stem.get((stem, folder)) for folder in ("", *sorted(folders)))
        near, *wider = sorted(filter(None, groups), key=len)
        for group in wider:
            near = near & group or near
        if len(near) > _MOST_COMPARED:
            raise _ambiguous(file, *islice(near, 2))
        candidates = [one for one in near if not _differ(folders, _folders(one.path))]
        if len(candidates) < 2:
            return next(iter(candidates), None)
        # A COCO file's own name may say its split.
        clues = {word for part in (*folders, file.stem) for word in _words(part)} - {*stem}

        def likeness(one: Entry) -> tuple[int, ...]:
            own = _folders(one.path)
            words = {word for folder in own for word in _words(folder)}
            spelling = {one.path.name, one.path.stem} & {name.name, name.stem, file.stem}
            return len(own & folders), len(words & clues), -len(own - folders), len(spelling)

        candidates.sort(key=lambda one: one.path)
        best, second, *_ = sorted(candidates, key=likeness, reverse=True)
        if likeness(best) == likeness(second) and best.path.parent != second.path.parent:
            raise _ambiguous(file, best, second)
        return best


def _ambiguous(file: PurePosixPath, one: Entry, other: Entry) -> UserError:
    return UserError(
        f"{file}: could be the outline of several photographs ('{one.path}', '{other.path}'). "
        "Give them different names, or keep it beside its own."
    )


def _differ(ours: set[str], theirs: set[str]) -> bool:
    """Whether two paths have such folders as 'patient1' and 'patient2'."""

    def kinds(folders: set[str]) -> set[str]:
        return {re.sub(r"\d+", "0", folder) for folder in folders}

    return bool(kinds(ours - theirs) & kinds(theirs - ours))
