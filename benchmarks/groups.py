"""Reading patients from a table, finding duplicates and drawing folds, without decoding.

Usage: groups.py [IMAGES...]
"""

import sys
import time
from pathlib import PurePosixPath

import numpy as np

from lesionseg.data.config import DatasetConfig, DatasetRole
from lesionseg.data.division import Rules, divide
from lesionseg.data.duplicates import find_duplicates
from lesionseg.data.fetch.archives import Entry
from lesionseg.data.groups import with_stated
from lesionseg.data.pairs import Pair
from lesionseg.data.splits import Member

COUNTS = (2500, 25000)
ROLE = DatasetRole(DatasetConfig(name="custom", source="photos"))


def entry(path, content=b""):
    return Entry(PurePosixPath(path), len(content), lambda: content)


def seconds(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def signatures(count, shared):
    """Random ones, with this much of a common rim."""
    generator = np.random.default_rng(0)
    rim = shared * generator.standard_normal(1024)
    return [
        np.packbits(rim + generator.standard_normal(1024) > 0).tobytes().hex() for _ in range(count)
    ]


def main(count):
    ids = [f"IMG_{n:06}" for n in range(count)]
    pairs = [Pair(id, entry(f"images/{id}.jpg"), entry(f"masks/{id}.png")) for id in ids]
    rows = ["image,patient,age", *(f"{id},P{n // 3},{n % 70}" for n, id in enumerate(ids))]
    entries = [file for pair in pairs for file in (pair.image, pair.mask)]
    _, paths = seconds(with_stated, ROLE, pairs, entries, [])
    entries.append(entry("metadata.csv", "\n".join(rows).encode()))
    stated, table = seconds(with_stated, ROLE, pairs, entries, [])
    searches = []
    for shared in (1, 0):
        images = [{"id": "", "signature": one} for one in signatures(count, shared)]
        links, search = seconds(find_duplicates, images, images)
        searches.append(search)
    members = [Member(pair.id, "", pair.group) for pair in stated.pairs]
    _, folds = seconds(divide, members, list(links), Rules(ROLE.shares, 0, folds=5))
    print(
        f"{count} images: paths {paths:.2f} s, with a table {table:.2f} s; duplicates "
        f"{searches[1]:.2f} s, under a rim {searches[0]:.2f} s; splits and folds {folds:.2f} s",
        flush=True,
    )


if __name__ == "__main__":
    for count in list(map(int, sys.argv[1:])) or COUNTS:
        main(count)
