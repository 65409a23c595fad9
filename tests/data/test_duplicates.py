import io

import numpy as np
import pytest
from PIL import Image

from lesionseg.data.duplicates import connected, find_duplicates, leaked, signature
from tests.support import encoded, generated


def identity(picture, id="photo", split="train"):
    return {"id": id, "signature": signature(picture), "split": split}


def colour_shifted(picture):
    shifted = (np.asarray(picture) / 255) ** 1.3 * [1.15, 0.95, 0.8]
    return Image.fromarray((shifted.clip(0, 1) * 255).astype(np.uint8))


CHANGES = {
    "re-encoded": lambda picture: Image.open(io.BytesIO(encoded(picture, "JPEG", quality=50))),
    "resized": lambda picture: picture.resize((150, 150)),
    "colour-shifted": colour_shifted,
    "trimmed": lambda picture: picture.crop((3, 2, picture.width - 3, picture.height - 2)),
    **{turn.name: lambda picture, turn=turn: picture.transpose(turn) for turn in Image.Transpose},
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_matches_its_original_and_no_other(change):
    pictures = [generated(number)[0] for number in range(40)]
    copies = [identity(CHANGES[change](picture)) for picture in pictures]
    assert find_duplicates(copies, list(map(identity, pictures))) == {(n, n) for n in range(40)}


def test_only_public_ids_match_across_datasets():
    first, second = generated(0)[0], generated(1)[0]
    assert find_duplicates(
        [identity(first, "isic_0000007_small")], [identity(second, "ISIC_0000007")]
    )
    assert not find_duplicates([identity(first, "007")], [identity(second, "007")])


def test_validation_images_leak_into_test_but_not_into_validation():
    images = [identity(generated(number)[0]) for number in range(3)]
    seen = [images[0], images[1] | {"split": "val"}]
    assert leaked(images, "val", seen) == {0}
    assert leaked(images, "test", seen) == {0, 1}


def test_chains_of_links_join():
    assert sorted(connected(6, [(0, 1), (4, 3), (1, 4)])) == [[0, 1, 3, 4], [2], [5]]


def test_changed_copies_are_found_among_all_of_isic_2017(real_data):
    files = sorted((real_data / "data/isic2017-small").glob("*Data/*.jpg"))
    known = [identity(Image.open(file)) for file in files]
    chosen = range(0, len(files), 11)
    copies = [
        identity(CHANGES["re-encoded"](colour_shifted(Image.open(files[at])).resize((200, 200))))
        for at in chosen
    ]
    found = find_duplicates(copies, known)
    assert found >= set(enumerate(chosen))
    assert len(found) < len(copies) + 15  # a few originals have duplicates of their own
