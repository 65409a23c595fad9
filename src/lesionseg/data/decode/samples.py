"""Decoding and checking a dataset's pairs."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial

from lesionseg.data.decode.images import Size, read_photograph, resize
from lesionseg.data.decode.masks import looks_inverted, read_mask
from lesionseg.data.duplicates import signature
from lesionseg.data.pairs import Pair
from lesionseg.data.store import Sample
from lesionseg.errors import UserError
from lesionseg.system.parallel import map_files


def decode_pairs(
    pairs: Sequence[Pair], size: Size, problems: list[str], *, public: bool
) -> Iterator[Sample]:
    """Yield each sound pair's sample. The others are added to `problems`."""
    for _, decoded in map_files(
        partial(_decode, size, problems, public), pairs, "Preparing", problems
    ):
        yield decoded


def _decode(size: Size, problems: list[str], public: bool, pair: Pair) -> Sample:
    image_name, mask_name = str(pair.image.path), str(pair.mask.path)
    mask_error = None
    try:
        outline = read_mask(pair.mask.read(), mask_name)
    except UserError as error:  # the image may be broken too, and both should be listed
        problems.append(str(mask_error := error))
    picture, (height, width) = read_photograph(pair.image.read(), image_name, size)
    if mask_error:
        raise mask_error

    if outline.size != (height, width):
        turned = outline.size == (width, height)
        raise UserError(
            f"{mask_name}: unequal sizes: it is {outline.size[1]}x{outline.size[0]}, and "
            f"{image_name} is {width}x{height}. "
            + (
                "Turn the mask to match the photograph as a viewer shows it (EXIF orientation)."
                if turned
                else "Save the mask at the photograph's size."
            )
        )
    if not public and looks_inverted(outline):
        raise UserError(
            f"{mask_name}: it looks inverted: the lesion runs right around the frame. "
            "Save it with the lesion bright and the skin black."
        )
    pixels = resize(picture, size)
    content = hashlib.sha256(pixels.tobytes() + outline.edges.tobytes()).hexdigest()
    return Sample(
        {"id": pair.id, "signature": signature(picture), "hash": content}, pixels, outline
    )
