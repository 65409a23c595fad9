from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionseg.data.datasets import DATASETS
from lesionseg.data.datasets.dataset import USUAL_SHARES
from lesionseg.data.splits import Member, assign
from lesionseg.errors import UserError


def members(count, first=0, **fields):
    return [Member(f"image{n}", f"{n:x}", **fields) for n in range(first, first + count)]


def test_the_papers_counts_are_exact_even_with_duplicates():
    duplicates = [(n, n + 1) for n in range(0, 60, 2)]
    isic2016 = members(900, given="train") + members(379, 900, given="test")
    assert Counter(assign(isic2016, duplicates, DATASETS["isic2016"].shares, 0)) == {
        "train": 700,
        "val": 200,
        "test": 379,
    }
    assert Counter(assign(members(2594), duplicates, DATASETS["isic2018"].shares, 0)) == {
        "train": 1814,
        "val": 260,
        "test": 520,
    }


def test_the_seed_decides():
    first, again, other = (assign(members(30), [], USUAL_SHARES, seed) for seed in (1, 1, 2))
    assert first == again != other
    assert Counter(first) == {"train": 22, "val": 4, "test": 4}


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60), st.integers(0, 9), st.integers(0, 30))
def test_groups_stay_whole_and_additions_move_nothing(groups, seed, added):
    images = [Member(f"image{n}", f"{n:x}", str(group)) for n, group in enumerate(groups)]
    splits = assign(images, [], USUAL_SHARES, seed)
    assert len(set(zip(groups, splits, strict=True))) == len(set(groups))
    assert len(set(splits)) == min(3, len(set(groups)))

    remembered = [
        replace(image, remembered=split) for image, split in zip(images, splits, strict=True)
    ]
    later = assign(
        [*remembered, Member("new", "", str(groups[0])), *members(added, 100)],
        [],
        USUAL_SHARES,
        seed,
    )
    assert later[: len(splits) + 1] == [*splits, splits[0]]


def test_a_new_image_that_links_two_splits_is_named_with_them():
    images = [
        Member("old", "1", "anna", remembered="train"),
        Member("other", "2", remembered="test"),
        Member("new", "3", "anna"),
    ]
    with pytest.raises(
        UserError, match=r"new image new links.*old is in train and other is in test"
    ):
        assign(images, [(1, 2)], USUAL_SHARES, 0)


def test_given_splits_stand_even_with_duplicates_across_them():
    images = members(20, given="train") + members(5, 20, given="test")
    splits = assign(images, [(0, 24)], USUAL_SHARES, 0)
    assert splits[20:] == ["test"] * 5
    assert set(splits[:20]) == {"train", "val"}


def test_a_patient_in_two_given_splits_is_refused():
    images = [Member("a", "1", "anna", "train"), Member("b", "2", "anna", "val")]
    with pytest.raises(UserError, match=r"'anna'.*a is in train and b is in val"):
        assign(images, [], USUAL_SHARES, 0)
