"""Which mask of a folder is a photograph's own, so that no other is ever replaced."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path

from lesionseg.data import names
from lesionseg.data.decode.rle import RLE
from lesionseg.data.predicted import records
from lesionseg.data.predicted.records import MASK, Entry
from lesionseg.data.predicted.stamp import Status, read_stamp, status_of
from lesionseg.predictions import released
from lesionseg.predictions.derived import EACH
from lesionseg.predictions.folder import Folder


class Claims:
    """For one run of `predict`, whose photographs would take `stems` in an empty folder."""

    def __init__(self, folder: Folder, stems: Mapping[Path, str]) -> None:
        self._folder, self._stems = folder, stems
        self._planned = {names.fold(stem) for stem in stems.values()}
        self._taken: set[str] = set()
        self._earlier: dict[str, list[tuple[str, Entry]]] = defaultdict(list)
        for stem in records.stems(folder.path):
            if entry := folder.entry(stem):
                self._earlier[entry.photograph].append((stem, entry))

    def in_the_way(self, suffixes: list[str]) -> Iterator[Path]:
        """Files that we did not write, under the names that this run would give its own."""
        folder = self._folder
        for stem in self._stems.values():
            present = [name for kind in (MASK, *suffixes) if folder.has(name := stem + kind)]
            if present and not folder.entry(stem):
                yield from (folder.path / name for name in present if not self._is_ours(name))

    def _is_ours(self, name: str) -> bool:
        path = self._folder.path / name
        content = path.read_bytes() if path.is_file() else b""
        return (
            released.is_output(content)
            or bool(read_stamp(content))
            or (self._folder.may_replace(name))
        )

    def claim(self, image: Path, entry: Entry, outline: RLE) -> tuple[str, Status | None]:
        """The photograph's stem, and the status of the mask that it already has there, if any."""
        folder = self._folder
        for stem in self._candidates(image, entry):
            if names.fold(stem) in self._taken:
                continue
            status = None
            if folder.has(stem + MASK):
                if not (status := self._status_if_own(stem, entry, outline)):
                    continue
            elif stem != self._stems[image] and not all(
                folder.may_replace(stem + kind) for kind in EACH
            ):
                continue
            self._taken.add(names.fold(stem))
            return stem, status
        raise AssertionError("the candidates never end")

    def _candidates(self, image: Path, entry: Entry) -> Iterator[str]:
        here, own = Path(entry.places[1]), self._stems[image]
        earlier = [
            (stem, old.paths(self._folder.path)) for stem, old in self._earlier[entry.photograph]
        ]
        yield from (stem for stem, paths in earlier if here in paths)
        yield from (  # it has moved
            stem
            for stem, paths in earlier
            if paths[0].name == here.name and not any(map(Path.is_file, paths))
        )
        yield own
        above = here.parents[min(own.count("/"), len(here.parents) - 1)].name
        usable = above and not names.is_litter(above) and not (self._folder.path / above).is_file()
        for number in count(1 if usable else 2):
            stem = f"{above}/{own}" if number == 1 else f"{own}-{number}"
            if names.fold(stem) not in self._planned:
                yield stem

    def _status_if_own(self, stem: str, entry: Entry, outline: RLE) -> Status | None:
        path = self._folder.mask(stem)
        mask = path.read_bytes() if path.is_file() else b""
        stamp, old = read_stamp(mask), self._folder.entry(stem)
        if stamp and stamp.photograph:  # it outranks the record: the mask may have been copied in
            owner = stamp.photograph
        elif old and old.photograph:
            owner = old.photograph
        else:
            owner = entry.photograph if released.has_outline(mask, outline) else ""
        if owner != entry.photograph:
            return None
        return old.status_of(mask) if old else status_of(mask)
