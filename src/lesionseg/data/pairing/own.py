"""The pairs in a lab's own files, in whatever layout its tools left them."""

import re
from dataclasses import replace

from lesionseg.data import names
from lesionseg.data.config import DatasetRole
from lesionseg.data.decode import polygons
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.listed_pairs import listed_pairs
from lesionseg.data.pairing.kinds import chosen_by, sort_pictures
from lesionseg.data.pairing.matching import match
from lesionseg.data.pairing.predicted import Predictions, find_predictions
from lesionseg.data.pairing.rivals import one_mask, one_photograph_each
from lesionseg.data.pairs import Pair, Pairing, with_distinct_ids
from lesionseg.system.parallel import map_files


def own_pairs(role: DatasetRole, entries: list[Entry], problems: list[str]) -> Pairing:
    ours = find_predictions(entries)
    entries = [entry for entry in entries if entry not in ours.by_products]
    problems += [
        f"{entry.path}: an archive inside an archive. Unpack the outer one."
        for entry in entries
        if names.is_archive(entry.path) and not polygons.is_roi_set(entry)
    ]
    pairing = Pairing(by_products=ours.by_products)
    by_pattern = role.config.images is not None or role.config.masks is not None
    listed = None if by_pattern else listed_pairs(role, entries, problems, pairing.unpaired)
    if listed is None:
        listed = _by_name(role, entries, ours, pairing, problems)
    else:
        untouched = {mask for mask, status in ours.statuses.items() if status == "predicted"}
        pairing.predicted = [str(pair.mask.path) for pair in listed if pair.mask in untouched]
        listed = [pair for pair in listed if pair.mask not in untouched]
    pairing.pairs = with_distinct_ids(
        [replace(pair, from_model=True) if pair.mask in ours.statuses else pair for pair in listed]
    )
    return pairing


def _by_name(
    role: DatasetRole,
    entries: list[Entry],
    ours: Predictions,
    pairing: Pairing,
    problems: list[str],
) -> list[Pair]:
    known = len(problems)
    photographs, masks, others = _sorted(role, entries, ours, problems)
    unreadable = len(problems) > known
    untouched = [mask for mask in masks if ours.statuses.get(mask) == "predicted"]
    truths = [mask for mask in masks if ours.statuses.get(mask) != "predicted"]

    by_name = [mask for mask in truths if mask not in ours.photographs]
    cases = one_photograph_each(match(photographs, by_name), role.key, problems)
    outlines = {
        case.photographs[0].entry: [named.entry for named in case.masks]
        for case in cases
        if case.photographs
    }
    orphans = [named.entry for case in cases if not case.photographs for named in case.masks]
    for mask in truths:
        if mask in ours.photographs:
            outlines.setdefault(ours.photographs[mask], []).append(mask)

    rivalled = [photograph for photograph, masks in outlines.items() if len(masks) > 1]
    fix = f"Set {role.key}.masks to the pattern of those to use"
    chosen = dict(map_files(lambda p: one_mask(outlines[p], fix), rivalled, "Comparing", problems))
    chosen |= {photograph: masks[0] for photograph, masks in outlines.items() if len(masks) == 1}
    pairs = [Pair(photograph.path.stem, photograph, mask) for photograph, mask in chosen.items()]

    bare = {photograph for photograph, masks in outlines.items() if not masks}
    # Where every photograph has a mask, a stray export of some tool must not get in the way.
    if bare or not pairs:
        for found in polygons.find(others, list(outlines), role.config.lesion, problems, role.key):
            if found.image is None and not ours.statuses:
                pairing.unpaired.append(
                    f"{found.file.path}: an outline without an image ('{found.image_name}'). Add "
                    "the image, or remove the outline."
                )
            elif found.image and not outlines.get(found.image):
                bare.discard(found.image)
                pairs.append(Pair(found.image.path.stem, found.image, found.file, polygons=found))

    paired = {pair.image for pair in pairs}
    pairing.predicted = [str(m.path) for m in untouched if ours.photographs.get(m) not in paired]
    left = [photograph for photograph in outlines if photograph in bare]
    waiting = _predicted_for(left, untouched, ours)
    left = [photograph for photograph in left if photograph not in waiting]
    if unreadable or (not pairs and len(problems) > known):
        return pairs  # which files lack a partner cannot be told yet

    unread = polygons.unreadable(entries) if left or not pairs else []
    if not pairs:
        problems += unread
        if (left or orphans) and not unread:
            problems.append(_explain_no_pairs(role, left, orphans))
        return pairs
    pairing.unpaired += unread
    for entry in _without_copies(left, [pair.image for pair in pairs]):
        pairing.add_unpaired(entry, is_mask=False)
    for entry in _without_copies(_without_details(orphans, pairs), [pair.mask for pair in pairs]):
        pairing.add_unpaired(entry, is_mask=True)
    return pairs


def _sorted(
    role: DatasetRole, entries: list[Entry], ours: Predictions, problems: list[str]
) -> tuple[list[Entry], list[Entry], list[Entry]]:
    """The photographs, the masks, and the files that may hold polygons."""
    images, masks = (chosen_by(role, key, entries) for key in ("images", "masks"))
    if images and masks:  # of '*.png' and '*_mask.png', the narrower takes what both match
        narrower, wider = (set(images), masks) if len(images) < len(masks) else (set(masks), images)
        wider[:] = [entry for entry in wider if entry not in narrower]
    given = {*(images or ()), *(masks or ()), *ours.statuses}
    rest = [entry for entry in entries if names.is_photograph(entry.path) and entry not in given]
    photographs, drawings = ([], []) if images and masks else sort_pictures(rest, problems)
    # A class's name is in a file of its own, which data.masks need not match.
    others = [entry for entry in entries if not names.is_image(entry.path)]
    if masks:
        suffixes, chosen = {entry.path.suffix for entry in masks}, set(masks)
        others = [e for e in others if e in chosen or e.path.suffix not in suffixes]
        others = [] if all(names.is_image(entry.path) for entry in masks) else others
    return (
        [e for e in images or photographs if names.is_image(e.path) and e not in ours.statuses],
        [e for e in masks or (*drawings, *ours.statuses) if names.is_image(e.path)],
        others,
    )


def _predicted_for(bare: list[Entry], untouched: list[Entry], ours: Predictions) -> set[Entry]:
    """The photographs that have only an outline of ours."""
    recorded = {ours.photographs[mask] for mask in untouched if mask in ours.photographs}
    copied = [mask for mask in untouched if mask not in ours.photographs]
    cases = match(bare, copied) if bare and copied else []
    return recorded | {named.entry for case in cases if case.masks for named in case.photographs}


def _starts(entry: Entry) -> set[str]:
    """Its name, up to each gap between words."""
    stem = names.fold(entry.path.stem)
    return {stem[: gap.start()] for gap in re.finditer(r"[\W_]", stem)}


def _without_copies(unpaired: list[Entry], paired: list[Entry]) -> list[Entry]:
    """'a - Kopie.jpg' and 'a (1).jpg' lack nothing, if they have the very bytes of 'a.jpg'."""
    if not unpaired:
        return unpaired
    originals = {(e.path.parent, names.fold(e.path.stem), e.size): e for e in paired}

    def is_copy(entry: Entry) -> bool:
        keys = {(entry.path.parent, start, entry.size) for start in _starts(entry)}
        return any(originals[key].read() == entry.read() for key in keys if key in originals)

    return [entry for entry in unpaired if not is_copy(entry)]


def _without_details(orphans: list[Entry], pairs: list[Pair]) -> list[Entry]:
    """A mask of some detail, as in PH2's 'IMD002_roi/IMD002_R1_Label4.bmp', lacks no photograph.

    It is named after one that has its mask, and lies below that one's own folder, in a kind of
    folder that holds no lesion's mask.
    """
    if not orphans:
        return orphans

    def kind(entry: Entry) -> str:
        return re.sub(r"\d+", "#", str(entry.path.parent))

    in_use = {kind(pair.mask) for pair in pairs}
    stems = {names.fold(pair.image.path.stem) for pair in pairs}

    def is_detail(entry: Entry) -> bool:
        folders = set(map(names.fold, entry.path.parts[:-1]))
        return kind(entry) not in in_use and bool(_starts(entry) & stems & folders)

    return [entry for entry in orphans if not is_detail(entry)]


def _explain_no_pairs(role: DatasetRole, photographs: list[Entry], masks: list[Entry]) -> str:
    if photographs and masks:
        return (
            f"{role.key}.source: nothing says which mask is whose ({len(photographs):,} "
            f"photographs such as '{photographs[0].path}', and {len(masks):,} masks such as "
            f"'{masks[0].path}'). Name each mask after its photograph, list the pairs in a CSV "
            "with the columns image and mask, or export the outlines as COCO."
        )
    kind, lack = ("photographs", "masks") if photographs else ("masks", "photographs")
    found = photographs or masks
    return (
        f"{role.key}.source: it holds {len(found):,} {kind} (such as '{found[0].path}') and no "
        f"{lack}. Give the folder that holds both. If it does, say which files are which with "
        f"{role.key}.images and {role.key}.masks."
        + " A photograph that was painted on or cut out is not a mask."
        * bool(photographs)
    )
