"""What the page asks of a predicted folder. It names photographs by number, never by path."""

import base64
import os
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from lesionseg.data.decode.images import Size, encode, read_photograph
from lesionseg.data.predicted.records import COCO, LESIONS, TABLE, Entry, stems
from lesionseg.data.predicted.stamp import Status, read_outline, stamped_png
from lesionseg.errors import UserError
from lesionseg.predictions import released
from lesionseg.predictions.derived import SHARED, Derived, described
from lesionseg.predictions.folder import Folder
from lesionseg.records import Record
from lesionseg.review.edits import FARTHEST, Edit, Start, apply, grid_for, nothing

_SIDE, _SHARP_SIDE = 1000, 2200  # the least for a picture's shorter side, and when zoomed
_MOST_UNDONE = 50


class Item(Record):
    id: int
    name: str
    status: Status
    empty: bool
    skipped: bool
    confidence: float
    unsure: bool
    version: str  # the mask's checksum


class Queue(Record):
    folder: str
    items: list[Item]  # the least confident first
    edited: list[str]  # files that a person has changed, and that no longer follow the masks


class Levels(Record):
    size: Size
    values: str  # base64 of little-endian int16, in 256ths


class Detail(Record):
    item: Item
    size: Size
    grid: Size
    mm_per_pixel: float | None
    model: Levels | None
    saved: Levels | None  # if the mask is not the model's outline


class Decision(Edit):
    action: Literal["accept", "no lesion", "skip", "undo"]
    version: str


@dataclass(frozen=True)
class _Undo:
    id: int
    mask: bytes
    entry: Entry
    after: str  # the mask's checksum once decided


class Session:
    """Safe to share between threads, and beside other commands on the same folder."""

    def __init__(self, path: Path) -> None:
        self._folder = folder = Folder(path)
        self._derived = Derived(folder)
        self._stems: list[str] = []
        self._undo: deque[_Undo] = deque(maxlen=_MOST_UNDONE)
        self._decoding = threading.Semaphore(2)  # bounds the memory of full-size pictures
        self._background = ThreadPoolExecutor(1)
        self._in_coco: dict[str, Entry] = {}
        released.adopt_table(folder)
        if not stems(path):
            raise UserError(
                f"{path} holds no predictions to review. Give the folder that was the --out of "
                "`lesionseg predict`. If you copy such a folder, copy its hidden files too."
            )

    def close(self) -> None:
        self._background.shutdown()

    def statuses(self) -> list[Status]:
        with self._folder.lock():
            return [entry.status for entry in self._derived.entries().values()]

    def queue(self) -> Queue:
        with self._folder.lock():
            entries = self._derived.entries()
            self._stems += sorted(entries.keys() - self._stems)
            edited = [name for name in SHARED if not self._folder.may_replace(name)]
        self._background.submit(self._catch_up)
        items = [
            self._item(id, entries[stem]) for id, stem in enumerate(self._stems) if stem in entries
        ]
        return Queue(
            folder=self._folder.path.resolve().name,
            items=sorted(items, key=lambda item: item.confidence),
            edited=edited,
        )

    def detail(self, id: int) -> Detail:
        with self._folder.lock():
            stem, entry = self._current(id)
            model, mask = self._model(stem, entry), self._folder.mask(stem).read_bytes()
        is_models = model and entry.outline == entry.predicted and entry.area is not None
        saved = None if is_models else self._saved(stem, entry, mask)
        return Detail(
            item=self._item(id, entry),
            size=entry.size,
            grid=grid_for(entry.size),
            mm_per_pixel=entry.mm_per_pixel,
            model=_levels(model),
            saved=_levels(saved),
        )

    def picture(self, id: int, sharp: bool) -> bytes:
        """Upright, in sRGB and without its metadata. Only the very file that was outlined."""
        _, entry = self._recorded(id)
        with self._decoding:
            path, content = entry.find_photograph(self._folder.path)
            side = _SHARP_SIDE if sharp else _SIDE
            picture, _ = read_photograph(content, str(path), (side, side))
            picture = picture.copy()  # a decoder's own picture may still need its `info`
            picture.info.clear()
            return encode(picture, "JPEG", quality=93, subsampling=0)

    def decide(self, id: int, decision: Decision) -> Item:
        """When this returns, the mask is on the disk and the tables agree with it."""
        folder = self._folder
        with folder.lock():
            stem, entry = self._current(id)
            if entry.mask != decision.version:
                raise UserError(f"{stem} was changed elsewhere after you opened it. Look again.")
            mask = folder.mask(stem).read_bytes()
            if decision.action == "undo":
                self._take_back(id, stem, entry)
            else:
                if decision.action == "skip":
                    folder.save_entry(stem, entry.replace(skipped=True))
                else:
                    self._save(stem, entry, mask, decision)
                self._undo.append(_Undo(id, mask, entry, self._current(id)[1].mask))
            self._write_tables()
            self._background.submit(self._write_coco)  # it is too large to wait for
            return self._item(id, self._current(id)[1])

    def _save(self, stem: str, entry: Entry, mask: bytes, decision: Decision) -> None:
        if decision.action == "no lesion":
            outline = nothing(entry.size)
        else:
            model = decision.start == "model"
            start = self._model(stem, entry) if model else self._saved(stem, entry, mask)
            if start is None:
                raise UserError(f"{stem} was predicted again after you opened it. Look again.")
            outline = apply(decision, start)
        as_drawn = outline.hash == entry.predicted or (
            outline.hash == entry.outline and entry.status != "corrected"  # an earlier model's
        )
        status: Status = "accepted" if as_drawn else "corrected"
        mask = stamped_png(outline, status, entry.photograph)
        self._folder.save_mask(stem, mask, durable=True)
        entry = described(entry, mask, outline, status, self._derived.keeps(LESIONS))
        self._derived.write_each(stem, entry, outline)
        self._folder.save_entry(stem, entry.replace(skipped=False))

    def _take_back(self, id: int, stem: str, entry: Entry) -> None:
        last = next((undo for undo in reversed(self._undo) if undo.id == id), None)
        if last is None or last.after != entry.mask:
            raise UserError(f"{stem} has no decision to undo.")
        self._undo.remove(last)
        self._folder.save_mask(stem, last.mask, durable=True)
        # Without a checksum, the record and what is derived are made again from the mask.
        was = {name: getattr(last.entry, name) for name in ("outline", "status", "skipped")}
        self._folder.save_entry(stem, entry.replace(mask="", **was))
        self._derived.current(stem)

    def _catch_up(self) -> None:
        """With masks that other programs have changed."""
        with self._folder.lock():
            self._write_tables()
        self._write_coco()

    def _write_tables(self) -> None:
        if self._derived.keeps(TABLE) or self._derived.keeps(LESIONS):
            self._derived.write_tables(self._derived.entries())

    def _write_coco(self) -> None:
        """It is made outside the lock, and again if a mask changed meanwhile."""
        made, content = self._in_coco, b""
        while self._derived.keeps(COCO):
            with self._folder.lock():
                if (entries := self._derived.entries()) == made:
                    if content:
                        self._folder.write(COCO, content)
                    self._in_coco = made
                    return
            made, content = entries, self._derived.coco(entries)

    def _recorded(self, id: int) -> tuple[str, Entry]:
        if id >= len(self._stems) or not (entry := self._folder.entry(self._stems[id])):
            raise UserError("There is no such photograph. Reload the page.")
        return self._stems[id], entry

    def _current(self, id: int) -> tuple[str, Entry]:
        stem, _ = self._recorded(id)
        if not (entry := self._derived.current(stem)):
            raise UserError(f"{self._folder.mask(stem)} has gone. Run `lesionseg predict` again.")
        return stem, entry

    def _model(self, stem: str, entry: Entry) -> Start | None:
        found = self._folder.read_logits(stem, entry)
        return Start(*found) if found else None

    def _saved(self, stem: str, entry: Entry, mask: bytes) -> Start:
        with self._decoding:
            return Start.of(read_outline(mask, str(self._folder.mask(stem))), entry.size)

    def _item(self, id: int, entry: Entry) -> Item:
        suffix = os.path.splitext(entry.places[1])[1]
        return Item(
            id=id,
            name=self._stems[id].removesuffix(suffix) + suffix,
            status=entry.status,
            empty=entry.area == 0,
            skipped=entry.skipped,
            confidence=entry.confidence,
            unsure=entry.review,
            version=entry.mask,
        )


def _levels(start: Start | None) -> Levels | None:
    if start is None:
        return None
    values = np.ceil(np.nan_to_num(start.field).clip(-FARTHEST, FARTHEST) * 256).astype("<i2")
    height, width = values.shape
    return Levels(size=(height, width), values=base64.b64encode(values.tobytes()).decode())
