"""Finding the same photograph twice, by id and by content, from signatures alone.

Most dermoscopy images are a dark blob on skin, which ordinary perceptual hashes confuse. This
signature describes the fine texture instead: pores, hairs and pigment, at equal local contrast.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Identity = Mapping[str, Any]  # has an `id` and a `signature`

_SIDE = 64
_FREQUENCIES = 32
_BITS = _FREQUENCIES**2
# Unrelated ISIC-2017 images differ in at least 38% of the bits, and re-encoded copies in under 16%.
_MAX_DIFFERENT_BITS = int(0.35 * _BITS)
_TAPER = np.sqrt(np.hanning(_SIDE + 2)[1:-1]).astype(np.float32)
# Only these ids mean one photograph everywhere. Any lab may have a '001'.
_PUBLIC_ID = re.compile(r"isic_\d{7}|\bimd\d{3}\b", re.IGNORECASE)

# The search sorts by a few coarse bits, many times over, and compares only neighbours.
_SORTS = 96
_KEY_BITS = 24
_COARSE = 16
_NEIGHBOURS = (-2, -1, 0, 1)


def signature(picture: Image.Image) -> str:
    """1,024 bits, in hex, that survive re-encoding, resizing and changes of colour."""
    small = picture.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    grey = np.asarray(small, np.float32)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), 2)
    texture = detail / (cv2.GaussianBlur(np.abs(detail), (0, 0), 3) + 0.5)
    # The taper mutes the dermoscope's own frame, which all its photographs share.
    spectrum = cv2.dct(texture * _TAPER * _TAPER[:, None])
    return np.packbits(spectrum[:_FREQUENCIES, :_FREQUENCIES] > 0).tobytes().hex()


def _bits(images: Sequence[Identity]) -> NDArray[np.uint8]:
    packed = np.frombuffer(
        b"".join(bytes.fromhex(image["signature"]) for image in images), np.uint8
    )
    return np.unpackbits(packed).reshape(len(images), _FREQUENCIES, _FREQUENCIES)


def _orientations(bits: NDArray[np.uint8]) -> Iterator[NDArray[np.uint8]]:
    """The signatures of all eight flips and quarter turns: a flip negates odd frequencies."""
    odd = np.arange(_FREQUENCIES, dtype=np.uint8) % 2
    for turned in (bits, bits.transpose(0, 2, 1)):
        yield from (turned, turned ^ odd, turned ^ odd[:, None], turned ^ odd ^ odd[:, None])


def _searchable(bits: NDArray[np.uint8]) -> tuple[NDArray[np.uint64], NDArray[np.uint32]]:
    """Each signature as machine words, and its key in every sort."""
    words = np.packbits(bits.reshape(len(bits), _BITS), axis=1).view(np.uint64)
    coarse = np.ascontiguousarray(bits[:, :_COARSE, :_COARSE].reshape(len(bits), -1).T)
    # Unlike the newer generators, this one is the same in every NumPy release.
    chosen = np.random.RandomState(0).rand(_SORTS, len(coarse)).argsort(1)[:, :_KEY_BITS]
    keys = np.zeros((_SORTS, len(bits)), np.uint32)
    for column in chosen.T:
        keys = keys << 1 | coarse[column]
    return words, keys


def find_duplicates(images: Sequence[Identity], among: Sequence[Identity]) -> set[tuple[int, int]]:
    """Positions in `images` and `among` that show one photograph. The time is linear in both."""
    if not images or not among:
        return set()
    by_id = defaultdict(list)
    for position, image in enumerate(among):
        if public := _PUBLIC_ID.search(image["id"]):
            by_id[public[0].lower()].append(position)
    found = {
        (position, other)
        for position, image in enumerate(images)
        if (public := _PUBLIC_ID.search(image["id"]))
        for other in by_id[public[0].lower()]
    }

    known, known_keys = _searchable(_bits(among))
    orders = known_keys.argsort(1, kind="stable")
    sorted_keys = np.take_along_axis(known_keys, orders, 1)
    for bits in _orientations(_bits(images)):
        words, keys = _searchable(bits)
        for order, sorted_key, key in zip(orders, sorted_keys, keys, strict=True):
            # Looking up in order stays in the processor's cache.
            asked, places = key.argsort(), np.empty(len(key), np.intp)
            places[asked] = np.searchsorted(sorted_key, key[asked])
            for offset in _NEIGHBOURS:
                others = order.take(places + offset, mode="clip")
                different = np.bitwise_count(words ^ known.take(others, axis=0))
                close = np.einsum("ij->i", different, dtype=np.uint16) <= _MAX_DIFFERENT_BITS
                found.update(
                    zip(np.flatnonzero(close).tolist(), others[close].tolist(), strict=True)
                )
    return found


def connected(count: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The groups into which `links` join the numbers below `count`, single ones included."""
    import networkx  # a tenth of a second, which commands that only look for leaks do not need

    graph = networkx.empty_graph(count)
    graph.add_edges_from(links)
    return [sorted(group) for group in networkx.connected_components(graph)]


def leaked(images: Sequence[Identity], split: str, seen: Sequence[Identity]) -> set[int]:
    """Positions of the images that a model has met in a way that flatters its score on `split`."""
    met = [image for image in seen if split != "val" or image["split"] == "train"]
    return {position for position, _ in find_duplicates(images, met)}
