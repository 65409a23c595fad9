"""Reading all of a dataset's files of outlines, and settling which class is the lesion."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import PurePath, PurePosixPath

from lesionseg.data.decode.polygons import coco, geojson, imagej, labelme, others, yolo
from lesionseg.data.decode.polygons.matching import Photographs
from lesionseg.data.decode.polygons.outlines import Annotated
from lesionseg.data.decode.polygons.shapes import Drawing, content_of, explained
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.names import fold, is_image
from lesionseg.errors import UserError

_SUFFIXES = (".json", ".geojson", ".roi", ".txt", ".yaml", ".yml", ".names", ".labels")
# Other programs' JSON files lie in datasets too. Only ours are worth reporting as damaged.
_OUR_JSON = re.compile(rb'"(shapes|annotations|images|categories|geometry|features|licenses)"')

_Found = Iterator[tuple[Drawing, Entry | None]]  # with its photograph


def is_annotation(path: PurePath) -> bool:
    """Whether a file with this name may hold outlines or their classes, in any known format."""
    return path.suffix.lower() in _SUFFIXES or (
        not is_image(path) and bool(others.KNOWN.search(path.name))
    )


def find(
    entries: Sequence[Entry],
    photographs: Sequence[Entry],
    lesion: Sequence[str],
    problems: list[str],
    key: str = "data",
) -> list[Annotated]:
    """What these files draw on each photograph. `lesion` is the setting `key`.lesion."""
    files: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        files[entry.path.suffix.lower()].append(entry)
    files[".roi"] += [member for entry in files[".zip"] for member in imagej.members(entry)]
    if not any(files[suffix] for suffix in (".json", ".geojson", ".roi", ".txt")):
        return []
    index = Photographs(photographs)
    found = [
        *_from_json(files[".json"] + files[".geojson"], index, problems),
        *_from_text(files[".txt"], entries, index, problems),
        *_from_rois(files[".roi"], index, problems),
    ]
    classes = _lesion_classes([drawing for drawing, _ in found], lesion, problems, key)

    by_image: dict[PurePosixPath, tuple[Entry, list[Drawing]]] = {}
    orphans = []
    for drawing, image in found:
        if image:
            by_image.setdefault(image.path, (image, []))[1].append(drawing)
        else:
            orphans.append(Annotated(None, [drawing]))

    def of_lesions(drawing: Drawing) -> Drawing:
        kept = [shape for shape in drawing.shapes if shape.erases or _plain(shape.label) in classes]
        # Until a class is named, a line of another class must not pass for bare skin.
        return replace(drawing, shapes=kept) if lesion or kept else drawing

    return [
        Annotated(image, [of_lesions(drawing) for drawing in _with_rois_joined(drawings)])
        for image, drawings in by_image.values()
    ] + orphans


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        problems.append(str(error))


def _from_json(files: list[Entry], photographs: Photographs, problems: list[str]) -> _Found:
    for file in files:
        drawings: list[Drawing] = []
        with _noting(problems):
            drawings = _read_json(file, photographs)
        for drawing in drawings:
            with _noting(problems):
                yield drawing, _photograph_of(drawing, photographs)


def _read_json(file: Entry, photographs: Photographs) -> list[Drawing]:
    content, is_geojson = content_of(file), file.path.suffix.lower() == ".geojson"
    with explained(file, "JSON"):
        try:
            value = json.loads(content)
        except (ValueError, RecursionError):
            if is_geojson or _OUR_JSON.search(content) or photographs.same_stem(file.path):
                raise
            return []
    del content
    for reader in (coco, labelme, geojson):
        if reader.recognises(value) or (reader is geojson and is_geojson):
            with explained(file, reader.FORMAT.name):
                return reader.read(file, value)
    return []


def _photograph_of(drawing: Drawing, photographs: Photographs) -> Entry | None:
    path = drawing.file.path
    if drawing.format is geojson.FORMAT:
        return photographs.implied(path)[0]
    stated = photographs.stated(path, drawing.image_name)
    if drawing.format is coco.FORMAT or (stated and fold(stated.path.stem) == fold(path.stem)):
        return stated
    # People rename a photograph with its LabelMe file, which still states the old name.
    renamed = photographs.same_stem(path)
    if stated and renamed and stated.path != renamed.path:
        raise UserError(
            f"{path}: has the name of one photograph ('{renamed.path}'), and its imagePath is "
            f"another ('{stated.path}'). Correct the one that is wrong."
        )
    return stated or renamed or drawing.embedded


def _from_text(
    files: list[Entry], entries: Sequence[Entry], photographs: Photographs, problems: list[str]
) -> _Found:
    names, blank, is_yolo = None, [], False
    for file in files:
        with _noting(problems):
            text = yolo.text_of(file)
            if yolo.recognises(text):
                names = yolo.class_names(entries) if names is None else names
                image = photographs.same_stem(file.path)
                is_yolo |= image is not None
                # With no photograph's name, it may be any table of numbers.
                with suppress(*[] if image else [UserError]), explained(file, yolo.FORMAT.name):
                    yield yolo.read(file, text, names), image
            elif not text.strip():
                blank.append(file)
    # An empty file says that there is no lesion, but only among YOLO's.
    for file in blank if is_yolo else []:
        with _noting(problems):
            if image := photographs.same_stem(file.path):
                yield Drawing(file, yolo.FORMAT, []), image


def _from_rois(files: list[Entry], photographs: Photographs, problems: list[str]) -> _Found:
    for file in files:
        with _noting(problems), explained(file, imagej.FORMAT.name):
            image, name = photographs.implied(file.path)
            yield imagej.read(file, name if image else ""), image


def _with_rois_joined(drawings: list[Drawing]) -> list[Drawing]:
    """Each ROI is a file, so several are parts of one outline. Other files are whole outlines."""
    rois = [drawing for drawing in drawings if drawing.format is imagej.FORMAT]
    if len(rois) < 2:
        return drawings
    joined = replace(rois[0], shapes=[shape for roi in rois for shape in roi.shapes])
    return [joined, *(drawing for drawing in drawings if drawing.format is not imagej.FORMAT)]


def _plain(label: str) -> str:
    return " ".join(fold(label).split())


def _lesion_classes(
    drawings: list[Drawing], lesion: Sequence[str], problems: list[str], key: str
) -> set[str]:
    shapes = [shape for drawing in drawings for shape in drawing.shapes if not shape.erases]
    outlined = Counter(_plain(shape.label) for shape in shapes if shape.kind != "line")
    if not any(shape.kind == "area" for shape in shapes):  # naming a class would not help
        return {_plain(shape.label) for shape in shapes}
    file = next(drawing.file.path for drawing in drawings if drawing.shapes)
    listed = ", ".join(f"'{label}' {count:,} times" for label, count in outlined.most_common(20))
    if not lesion:
        if len(outlined) > 1:
            problems.append(
                f"{file}: the outlines are of several classes ({listed}). Name those that are "
                f"lesion in {key}.lesion, as in ['{outlined.most_common(1)[0][0]}']."
            )
        return set(outlined)
    classes = set()
    known = {(_plain(shape.label), shape.number) for shape in shapes}
    for name in map(_plain, lesion):
        # A class that is called '1' goes before the class whose number that is.
        named = {label for label, _ in known if label == name}
        classes |= (named := named or {label for label, number in known if number == name})
        if not named:
            problems.append(
                f"{file}: no outline is of the class '{name}' ({listed}). Correct {key}.lesion."
            )
    return classes
