"""Finding the same photograph twice, by id and by content, from signatures alone.

Most dermoscopy images are a dark blob on skin, which ordinary perceptual hashes confuse. This
signature describes the fine texture instead: pores, hairs and pigment, at equal local contrast.

A rim, a ruler or a caption also makes two signatures alike. It gives itself away by making other
photographs resemble both, and the more they do, the closer the two must be to count as one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lesionseg.system.process import core_count

Identity = Mapping[str, Any]  # has an `id` and a `signature`
Words = NDArray[np.uint64]  # a signature in each row
Positions = NDArray[np.intp]

_SIDE = 64
_FREQUENCIES = 32
_BITS = _FREQUENCIES**2
# How many bits two copies may differ in, by how many their look-alikes differ in. Unrelated
# ISIC-2017 images differ in at least 38% of the bits, and re-encoded copies in under 16%.
_LOOK_ALIKES, _COPIES = (
    _BITS * np.array([(0.15, 0.05), (0.27, 0.10), (0.36, 0.15), (0.40, 0.22), (0.425, 0.35)]).T
)
_OBVIOUS_COPY = 0.15 * _BITS  # so close that it is not evidence of an overlay
_TAPER = np.sqrt(np.hanning(_SIDE + 2)[1:-1]).astype(np.float32)
# Only these ids mean one photograph everywhere. Any lab may have a '001'.
_PUBLIC_ID = re.compile(r"isic_\d{7}|\bimd\d{3}\b", re.IGNORECASE)

# The search sorts by a few coarse bits, many times over, and compares only neighbours.
_SORTS = 96
_KEY_BITS = 24
_COARSE = 16
_NEIGHBOURS = (-2, -1, 0, 1)
_MOST_CANDIDATES = 6  # for an image. Under a heavy rim, every neighbour is one.
_MOST_COMPARISONS = 2**21  # of doubtful pairs with all other images, before a sample stands in
_SAMPLE = 128
_BLOCK = 4096  # signatures at a time, so that their differences stay in the processor's cache


def signature(picture: Image.Image) -> str:
    """1,024 bits, in hex, that survive re-encoding, resizing and changes of colour."""
    small = picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    grey = np.asarray(small, np.float32)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 2)
    texture = detail / (cv2.GaussianBlur(np.abs(detail), (0, 0), 3) + 0.5)
    # The taper mutes the dermoscope's own frame, which all its photographs share.
    spectrum = cv2.dct(texture * _TAPER * _TAPER[:, None])
    return np.packbits(spectrum[:_FREQUENCIES, :_FREQUENCIES] > 0).tobytes().hex()


def _bits(signatures: list[str]) -> NDArray[np.uint8]:
    packed = np.frombuffer(bytes.fromhex("".join(signatures)), np.uint8)
    return np.unpackbits(packed).reshape(len(signatures), _FREQUENCIES, _FREQUENCIES)


def _orientations(bits: NDArray[np.uint8]) -> Iterator[NDArray[np.uint8]]:
    """The signatures of all eight flips and quarter turns: a flip negates odd frequencies."""
    odd = np.arange(_FREQUENCIES, dtype=np.uint8) % 2
    for turned in (bits, bits.transpose(0, 2, 1)):
        yield from (turned, turned ^ odd, turned ^ odd[:, None], turned ^ odd ^ odd[:, None])


def _words(bits: NDArray[np.uint8]) -> Words:
    return np.packbits(bits.reshape(len(bits), _BITS), axis=1).view(np.uint64)


def _keys(bits: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Each signature's key in every sort."""
    coarse = np.ascontiguousarray(bits[:, :_COARSE, :_COARSE].reshape(len(bits), -1).T)
    # Unlike the newer generators, this one is the same in every NumPy release.
    chosen = np.random.RandomState(0).rand(_SORTS, len(coarse)).argsort(1)[:, :_KEY_BITS]
    keys = np.zeros((_SORTS, len(bits)), np.uint32)
    for column in chosen.T:
        keys <<= 1
        keys |= coarse[column]
    return keys


def find_duplicates(images: Sequence[Identity], among: Sequence[Identity]) -> set[tuple[int, int]]:
    """Positions in `images` and `among` that show one photograph. The time is linear in both."""
    by_id = _positions(map(_public_id, among))
    public = [(at, id) for at, id in enumerate(map(_public_id, images)) if id]
    found = {(at, other) for at, id in public for other in by_id[id]}
    ours, theirs = (_positions(image["signature"] for image in side) for side in (images, among))
    # Equal signatures are searched as one, or they would crowd out a changed copy.
    for first, second in _alike(list(ours), list(theirs)):
        found.update(product(ours[first], theirs[second][:_MOST_CANDIDATES]))
    return found


def _public_id(image: Identity) -> str:
    return found[0].lower() if (found := _PUBLIC_ID.search(image["id"])) else ""


def _positions(keys: Iterable[str]) -> defaultdict[str, list[int]]:
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return positions


def _alike(signatures: list[str], among: list[str]) -> Iterator[tuple[str, str]]:
    if not signatures or not among:
        return
    known, known_keys = _words(_bits(among)), _keys(_bits(among))
    orders = known_keys.argsort(1, kind="stable")
    sorted_keys = np.take_along_axis(known_keys, orders, 1)
    everything = list(map(_words, _orientations(_bits(list(dict.fromkeys(signatures + among))))))

    def search(turn: int, bits: NDArray[np.uint8]) -> list[tuple[str, str]]:
        words = _words(bits)
        ours, theirs = _candidates(words, known, _neighbours(_keys(bits), sorted_keys, orders))
        # The overlay may lie the usual way in either photograph of the pair.
        others = np.r_[everything[0], everything[turn]] if turn else everything[0]
        copies = _are_copies(words[ours], known[theirs], others)
        return [(signatures[a], among[b]) for a, b in np.c_[ours, theirs][copies]]

    with ThreadPoolExecutor(core_count()) as pool:
        for found in pool.map(search, range(len(everything)), _orientations(_bits(signatures))):
            yield from found


def _distance(first: Words, second: Words) -> NDArray[np.uint16]:
    return np.einsum("...j->...", np.bitwise_count(first ^ second), dtype=np.uint16)


def _neighbours(
    keys: NDArray[np.uint32], sorted_keys: NDArray[np.uint32], orders: Positions
) -> Iterator[Positions]:
    """Time after time, a known image for each of ours that sorts next to it."""
    if orders.shape[1] <= _SORTS * len(_NEIGHBOURS):  # so few that trying each is quicker
        yield from (np.full(keys.shape[1], other) for other in range(orders.shape[1]))
        return
    for order, sorted_key, key in zip(orders, sorted_keys, keys, strict=True):
        # Looking up in order stays in the processor's cache.
        asked, places = key.argsort(), np.empty(len(key), np.intp)
        places[asked] = np.searchsorted(sorted_key, key[asked])
        for offset in _NEIGHBOURS:
            yield order.take(places + offset, mode="clip")


def _candidates(
    words: Words, known: Words, neighbours: Iterable[Positions]
) -> tuple[Positions, Positions]:
    """Positions in `words` and `known`: each image's nearest few that are close enough to ask."""
    nearest = np.full((len(words), _MOST_CANDIDATES), -1)
    distances = np.full(nearest.shape, int(_COPIES[-1]) + 1)
    farthest, distance = distances.max(1), np.empty(len(words), np.uint16)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(words), _BLOCK)]
    for others in neighbours:
        for block in blocks:
            distance[block] = _distance(words[block], known.take(others[block], axis=0))
        if not len(at := np.flatnonzero(distance < farthest)):
            continue
        at = at[(nearest[at] != others[at, None]).all(1)]
        slots = distances[at].argmax(1)
        nearest[at, slots], distances[at, slots] = others[at], distance[at]
        farthest[at] = distances[at].max(1)
    return np.nonzero(nearest >= 0)[0], nearest[nearest >= 0]


def _are_copies(ours: Words, theirs: Words, others: Words) -> NDArray[np.bool_]:
    """Which pairs are closer than whatever they share with other photographs explains."""
    distance = _distance(ours, theirs)
    copies = distance <= _COPIES[0]
    doubtful = np.flatnonzero(~copies)
    # A large set may well hold several shots of one lesion, so one look-alike is too few there.
    rank = min(3, len(others) // 30)
    # Where many are in doubt the overlay is common, and a sample of them has enough look-alikes.
    if len(doubtful) * len(others) > _MOST_COMPARISONS:
        involved = np.unique(np.r_[ours[doubtful], theirs[doubtful]], axis=0)
        others = involved[:: -(-len(involved) // _SAMPLE)]
    for batch in np.array_split(doubtful, 1 + len(doubtful) * len(others) // 2**13):
        to_ours, to_theirs = (_distance(side[batch, None], others) for side in (ours, theirs))
        to_both = np.maximum(to_ours, to_theirs)
        to_both[np.minimum(to_ours, to_theirs) <= _OBVIOUS_COPY] = _BITS
        look_alike, typical = np.sort(to_both)[:, [rank, len(others) // 2]].T
        # A faint overlay makes no look-alikes, but brings all a little under half the bits apart.
        most = np.minimum(
            np.interp(look_alike, _LOOK_ALIKES, _COPIES), _COPIES[-1] * typical / (_BITS / 2)
        )
        copies[batch] = distance[batch] <= most
    return copies


def connected(count: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The groups into which `links` join the numbers below `count`, single ones included."""
    # Importing NetworkX or SciPy for this would add a tenth of a second to `prepare`.
    parents = list(range(count))

    def root(member: int) -> int:
        while parents[member] != member:
            parents[member] = parents[parents[member]]  # which keeps the paths short
            member = parents[member]
        return member

    for first, second in links:
        parents[root(first)] = root(second)
    groups = defaultdict(list)
    for member in range(count):
        groups[root(member)].append(member)
    return list(groups.values())


def leaked(images: Sequence[Identity], split: str, seen: Sequence[Identity]) -> set[int]:
    """Positions of the images that a model has met in a way that flatters its score on `split`."""
    met = [image for image in seen if split != "val" or image["split"] == "train"]
    return {position for position, _ in find_duplicates(images, met)}
