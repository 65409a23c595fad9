"""A labelled source, paired, checked and decoded into a store."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from lesionseg.data.config import DatasetRole
from lesionseg.data.decode.images import Size
from lesionseg.data.decode.samples import decode_pairs
from lesionseg.data.fetch.archives import open_entries
from lesionseg.data.listed import ListedDataset
from lesionseg.data.pairing import find_pairs
from lesionseg.data.pairs import Pair
from lesionseg.data.store import Store, write_store
from lesionseg.study import Study
from lesionseg.system.files import require_space


@dataclass
class Labelled:
    role: DatasetRole
    pairs: list[Pair]
    store: Store  # a row for each pair, in their order
    ignored: list[str]  # the files that are part of no pair
    remarks: list[str]  # on the files and their outlines, for the label of every score

    def description(self, hold_out: float = 0) -> str:
        """What every score on this data is labelled with."""
        words = [self.role.dataset.title]
        if self.role.is_resplit:
            words.append("seeded split")
        if hold_out and not self.role.label:
            words.append(f"{hold_out:.0%} of training moved to validation")
        return ", ".join(words + self.remarks)


def read_source(
    role: DatasetRole,
    listed: ListedDataset,
    size: Size,
    study: Study,
    raw: Path,
    folder: Path,
    problems: list[str],
) -> Labelled:
    """Write the store in `folder`. Whatever is wrong with the files is added to `problems`."""
    root = raw / "generated" if listed.root is None else study.resolve(listed.root)
    found: list[str] = []
    with ExitStack() as stack:
        entries = open_entries(root, listed.files, study.unpacked, stack)
        pairs = find_pairs(role, entries, found)
        if not pairs and not found:
            found.append(
                f"{root}: no images with masks were found. See docs/data.md for the layouts."
            )
        require_space(folder.parent.parent, len(pairs) * size[0] * size[1] * 3, "Preparing")
        write_store(folder, size, decode_pairs(pairs, size, found, public=not role.dataset.is_own))
    problems += [f"{role.label}: {problem}" if role.label else problem for problem in found]
    paired = {entry.path for pair in pairs for entry in (pair.image, pair.mask)}
    ignored = [str(entry.path) for entry in entries if entry.path not in paired]
    official = "official files" if listed.official_files else "not verified as the official files"
    return Labelled(role, pairs, Store(folder), ignored, [official] if role.archives else [])
