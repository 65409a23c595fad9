"""What is made from the masks, and follows them: measurements, tables, overlays and polygons."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from lesionseg.data.decode.images import encode, read_photograph
from lesionseg.data.decode.rle import RLE
from lesionseg.data.predicted import records
from lesionseg.data.predicted.records import COCO, LABELME, LESIONS, MASK, OVERLAY, TABLE, Entry
from lesionseg.data.predicted.stamp import MARK, Status, checksum, read_outline
from lesionseg.errors import UserError
from lesionseg.predictions.folder import Folder
from lesionseg.system.files import write_csv

if TYPE_CHECKING:
    from lesionseg.data.decode.polygons.tracing import Traced

COLUMNS = ("image", "mask", "width", "height", "area", "fraction", "confidence", "review", "status")
SHARED, EACH = (TABLE, LESIONS, COCO), (OVERLAY, LABELME)  # names, and suffixes of a stem
_OVERLAY_SIDE = 512


def described(entry: Entry, mask: bytes, outline: RLE, status: Status, measured: bool) -> Entry:
    lesions = None
    if measured:
        from lesionseg.evaluation.measurements import measure

        lesions = [list(lesion) for lesion in measure(outline, entry.mm_per_pixel or 1)]
    return entry.replace(
        mask=checksum(mask), outline=outline.hash, status=status, area=outline.area, lesions=lesions
    )


def overlay(picture: Image.Image, outline: RLE) -> bytes:
    from lesionseg.reporting.pictures import PREDICTED_COLOUR, draw_outline  # it loads OpenCV

    picture = picture.copy()
    picture.thumbnail((_OVERLAY_SIDE, _OVERLAY_SIDE))
    pixels = np.array(picture)
    draw_outline(pixels, outline.resized((picture.height, picture.width)), PREDICTED_COLOUR)
    return encode(Image.fromarray(pixels), "JPEG", quality=90, comment=MARK)


class Derived:
    """Brings a folder's derived files up to date: those that it has, and those `wanted`."""

    def __init__(self, folder: Folder, wanted: Collection[str] = ()) -> None:
        self._folder, self._wanted = folder, wanted
        self._records = records.record_path(folder.path, "any").parent
        self._entries: dict[str, tuple[object, Entry]] = {}  # by the times of their files
        self._traced: dict[tuple[str, Status], Traced] = {}

    def keeps(self, kind: str, stem: str = "") -> bool:
        if stem and stem + kind == COCO:  # the LabelMe file of coco.jpg
            return False
        return kind in self._wanted or self._folder.has(stem + kind)

    def write_each(self, stem: str, entry: Entry, outline: RLE, drawn: bytes | None = None) -> None:
        """One photograph's files. `drawn` is its overlay, if that is at hand."""
        folder = self._folder
        if self.keeps(OVERLAY, stem):
            with suppress(UserError):  # the photograph has moved, and `predict` will redraw it
                if drawn is None:
                    path, content = entry.find_photograph(folder.path)
                    picture, _ = read_photograph(content, str(path), (_OVERLAY_SIDE,) * 2)
                    drawn = overlay(picture, outline)
                folder.write(stem + OVERLAY, drawn)
        if self.keeps(COCO):
            self._trace(stem, entry, outline)
        if self.keeps(LABELME, stem):
            from lesionseg.data.decode.polygons import labelme

            image = self._image_path(entry, folder.mask(stem).parent)
            document = labelme.document(image, self._trace(stem, entry, outline))
            folder.write(stem + LABELME, json.dumps(document).encode())

    def current(self, stem: str) -> Entry | None:
        """The record of a mask as it now is, or None if the mask or its record has gone."""
        folder = self._folder
        # As text, since each decision in a review checks every file, and Path is slow.
        files = f"{folder.path}/{stem}{MASK}", f"{self._records}/{stem}.json"
        try:
            times = [(s.st_ino, s.st_ctime_ns, s.st_size) for s in map(os.stat, files)]
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stem in self._entries and self._entries[stem][0] == times:
            return self._entries[stem][1]
        if (entry := folder.entry(stem)) is None:
            return None
        mask, measured = folder.mask(stem).read_bytes(), self.keeps(LESIONS)
        if checksum(mask) != entry.mask or (measured and entry.lesions is None):
            outline = None
            with suppress(UserError):
                outline = read_outline(mask, files[0])
            # If it is damaged or resized, any measurement of it would be wrong.
            if not outline or outline.size != entry.size:
                return entry.replace(mask=checksum(mask), status="corrected", area=None, lesions=[])
            changed = checksum(mask) != entry.mask
            entry = described(entry, mask, outline, entry.status_of(mask), measured)
            if changed:
                self.write_each(stem, entry, outline)
            folder.save_entry(stem, entry)
        self._entries[stem] = times, entry
        return entry

    def entries(self) -> dict[str, Entry]:
        found = {stem: self.current(stem) for stem in records.stems(self._folder.path)}
        return {stem: entry for stem, entry in found.items() if entry}

    def write_tables(self, entries: Mapping[str, Entry]) -> None:
        if self.keeps(TABLE):
            self._write_table(TABLE, COLUMNS, _photograph_rows(entries))
        if self.keeps(LESIONS):
            from lesionseg.evaluation.measurements import Lesion

            columns = ("image", "mask", "lesion", "unit", *Lesion._fields)
            self._write_table(LESIONS, columns, _lesion_rows(entries))

    def coco(self, entries: Mapping[str, Entry]) -> bytes:
        """It only reads, so that it needs no lock."""
        from lesionseg.data.decode.polygons import coco

        images = {}
        for stem, entry in entries.items():
            # Annotation tools match an image by its path below the folder that they were given.
            name = Path(stem).with_name(Path(entry.places[1]).name).as_posix()
            if name in images:  # another photograph has since taken this one's place
                name = stem + Path(name).suffix
            with suppress(UserError, FileNotFoundError):
                images[name] = self._trace(stem, entry)
        return json.dumps(coco.document(images)).encode()

    def _trace(self, stem: str, entry: Entry, outline: RLE | None = None) -> "Traced":
        from lesionseg.data.decode.polygons.tracing import trace

        if (key := (entry.mask, entry.status)) not in self._traced:
            mask = self._folder.mask(stem)
            outline = outline or read_outline(mask.read_bytes(), str(mask))
            self._traced[key] = trace(outline, reviewed=entry.status != "predicted")
        return self._traced[key]

    def _image_path(self, entry: Entry, start: Path) -> str:
        paths = entry.paths(self._folder.path)
        path = next(filter(Path.is_file, paths), paths[0])
        return Path(os.path.relpath(path, start.resolve())).as_posix()

    def _write_table(
        self, name: str, columns: tuple[str, ...], rows: Iterator[tuple[object, ...]]
    ) -> None:
        draft = self._folder.path / records.STATE / "table.partial"
        write_csv(draft, (dict(zip(columns, row, strict=True)) for row in rows), columns)
        self._folder.write(name, draft.read_bytes())
        draft.unlink()


def _photograph_rows(entries: Mapping[str, Entry]) -> Iterator[tuple[object, ...]]:
    for stem, entry in entries.items():
        height, width = entry.size
        share = None if entry.area is None else round(entry.area / (height * width), 6)
        doubt = round(entry.confidence, 4), entry.review and entry.status == "predicted"
        yield entry.image, stem + MASK, width, height, entry.area, share, *doubt, entry.status


def _lesion_rows(entries: Mapping[str, Entry]) -> Iterator[tuple[object, ...]]:
    for stem, entry in entries.items():
        unit = "mm" if entry.mm_per_pixel else "pixel"
        for number, lesion in enumerate(entry.lesions or [], start=1):
            yield entry.image, stem + MASK, number, unit, *(round(value, 4) for value in lesion)
