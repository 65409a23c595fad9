import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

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


def in_round_field(picture, radius=75):
    """As a phone dermoscope gives it."""
    field = Image.new("L", (256, 192))
    ImageDraw.Draw(field).circle((128, 96), radius, fill=255)
    return Image.composite(picture.resize(field.size), Image.new("RGB", field.size), field)


def with_watermark(picture):
    picture = picture.resize((256, 192))
    ImageDraw.Draw(picture).text((40, 70), "SAMPLE", "white", ImageFont.load_default(46))
    return picture


def with_rulers(picture):
    picture = picture.resize((256, 192))
    for top in (30, 85, 140):
        for left in range(12, 250, 18):
            ImageDraw.Draw(picture).rectangle((left, top, left + 5, top + 26), "black")
    return picture


@pytest.mark.parametrize("count", [10, 60])
@pytest.mark.parametrize("overlay", [in_round_field, with_watermark, with_rulers])
def test_a_shared_overlay_is_not_a_shared_photograph(overlay, count):
    pictures = [overlay(generated(number)[0]) for number in range(count)]
    pictures += [CHANGES["re-encoded"](pictures[0]), CHANGES["ROTATE_90"](pictures[1])]
    images = list(map(identity, pictures))
    groups = connected(len(images), find_duplicates(images, images))
    assert [group for group in groups if len(group) > 1] == [[0, count], [1, count + 1]]


def test_a_photograph_is_still_itself_inside_a_rim():
    plain = [identity(generated(number)[0]) for number in range(20)]
    rimmed = [identity(in_round_field(generated(number)[0], 92)) for number in range(20)]
    assert find_duplicates(rimmed, plain) == {(n, n) for n in range(20)}


def test_many_copies_of_one_photograph_are_one_group():
    picture = generated(0)[0]
    images = [identity(picture)] * 15 + [identity(CHANGES["trimmed"](picture))] * 15
    assert len(connected(30, find_duplicates(images, images))) == 1


def test_a_copy_is_found_in_every_block_of_the_search(monkeypatch):
    monkeypatch.setattr("lesionseg.data.duplicates._BLOCK", 3)
    pictures = [generated(number)[0] for number in range(8)]
    copies = [identity(CHANGES["trimmed"](picture)) for picture in pictures]
    assert find_duplicates(copies, [*map(identity, pictures)]) == {(n, n) for n in range(8)}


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
    files = [
        file
        for part in ("Training", "Validation", "Test_v2")
        for file in sorted((real_data / f"data/isic2017-small/ISIC-2017_{part}_Data").glob("*.jpg"))
    ]
    known = [identity(Image.open(file)) for file in files]
    chosen = range(0, len(files), 11)
    copies = [
        identity(CHANGES["re-encoded"](colour_shifted(Image.open(files[at])).resize((200, 200))))
        for at in chosen
    ]
    found = find_duplicates(copies, known)
    assert found >= set(enumerate(chosen))
    assert len(found) < len(copies) + 15  # a few originals have duplicates of their own

    assert sum(len(group) > 1 for group in connected(2750, find_duplicates(known, known))) == 34

    # A lab's rimmed photographs are neither one another, nor any that a model has seen.
    for radius in (75, 96):
        rimmed = [identity(in_round_field(Image.open(file), radius)) for file in files[-200:]]
        groups = [g for g in connected(200, find_duplicates(rimmed, rimmed)) if len(g) > 1]
        # These two pairs do show one lesion each.
        assert groups in ([[120, 121]], [[81, 82], [120, 121]])
        assert not leaked(rimmed[-10:], "test", known[:2150])
