"""The pairs of a dataset whose layout is known."""

from collections import defaultdict

from lesionseg.data import names
from lesionseg.data.config import DatasetRole
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.pairs import Pair, Pairing, with_distinct_ids
from lesionseg.data.sheets import read_tables
from lesionseg.errors import UserError


def published_pairs(role: DatasetRole, entries: list[Entry]) -> Pairing:
    place, splits = role.dataset.place, {part.split for part in role.parts}
    found: dict[tuple[str, str | None], tuple[list[Entry], list[Entry]]]
    found = defaultdict(lambda: ([], []))
    for entry in entries:
        placed = place and names.is_photograph(entry.path) and place(entry.path)
        if placed and (placed.split in splits or not splits):
            found[placed.stem, placed.split][placed.is_mask].append(entry)

    pairing, groups = Pairing(), published_groups(role, entries)
    for (stem, split), (images, masks) in found.items():
        if not images or not masks:
            pairing.add_unpaired((images or masks)[0], is_mask=bool(masks))
        elif groups and stem not in groups:
            pairing.unpaired.append(f"{images[0].path}: the dataset's table lacks it. Add its row.")
        else:
            image = _original(images)
            pair = Pair(image.path.stem, image, _original(masks), split, groups.get(stem))
            pairing.pairs.append(pair)
    pairing.pairs = with_distinct_ids(pairing.pairs)
    return pairing


def _original(copies: list[Entry]) -> Entry:
    """Copies in circulation add JPEGs beside the published files, or hold a folder twice."""
    if len(copies) == 1:
        return copies[0]
    suffixes = [copy.path.suffix.lower() for copy in copies]
    if len(set(suffixes)) == 1 and len({copy.size for copy in copies}) > 1:
        both = " and ".join(str(copy.path) for copy in copies)
        raise UserError(f"{both}: two different files with one name. Remove one.")
    return min(copies, key=lambda copy: (names.is_lossy(copy.path), str(copy.path)))


def published_groups(role: DatasetRole, entries: list[Entry]) -> dict[str, str]:
    """Each image's group, by its folded name, if the dataset has a table of them."""
    if role.dataset.groups_table is None:
        return {}
    name, *headings = role.dataset.groups_table
    for entry in entries:
        if names.fold(entry.path.name).startswith(names.fold(name)):
            for table in read_tables(entry.read(), entry.path):
                images, groups = map(table.find, headings)
                if images is not None and groups is not None:
                    ids = map(names.fold, table.columns[images])
                    return dict(zip(ids, table.columns[groups], strict=True))
    raise UserError(
        f"{role.key}.source: it has no {name} with the columns {' and '.join(headings)}, which "
        "keeps the images of one lesion in one split. Put that file beside the images' folders."
    )
