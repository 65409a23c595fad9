import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionseg.data.datasets.dataset import USUAL_SHARES
from lesionseg.data.division import Rules, divide, explain
from lesionseg.data.groups import Stated
from lesionseg.data.pairs import Pair
from lesionseg.data.splits import Member
from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.study import Study
from tests.support import prepared, write_pairs

RULES = Rules(USUAL_SHARES, seed=0)
AUTOMATIC = replace(RULES, folds=None)


def members(count, pictures=0, **fields):
    """Another value of `pictures` gives other photographs under the same names."""
    generator = np.random.default_rng(pictures)
    return [Member(f"Surname_{n}", generator.bytes(128).hex(), **fields) for n in range(count)]


def stating(images, splits):
    return [replace(image, given=split) for image, split in zip(images, splits, strict=True)]


def write_as_released(study, images, splits):
    rows = [
        {"id": image.id, "split": split, "signature": image.signature}
        for image, split in zip(images, splits, strict=True)
    ]
    study.splits_file(0).parent.mkdir(exist_ok=True)
    study.splits_file(0).write_text(json.dumps(rows))


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


IN_ORDER = ["test"] * 5 + ["val"] * 5 + ["train"] * 10


def test_the_split_file_does_not_depend_on_names(tmp_path):
    images = stating(members(20), IN_ORDER)
    renamed = [replace(image, id=f"x{n}") for n, image in enumerate(reversed(images))]
    first, second = Study(tmp_path / "a"), Study(tmp_path / "b")
    divide(images, [], RULES, first)
    divide(renamed, [], RULES, second)
    assert first.splits_file(0).read_text() == second.splits_file(0).read_text()


def test_a_released_split_file_gives_its_splits_and_loses_its_names(study):
    images = members(20)
    write_as_released(study, images, IN_ORDER)
    study.splits_file(7).write_text(study.splits_file(0).read_text())
    images[0] = members(1, pictures=5)[0]  # retouched beyond recognition
    for _ in range(2):
        assert divide(images, [], RULES, study).splits == IN_ORDER
    assert not any("Surname" in study.splits_file(seed).read_text() for seed in (0, 7))


def test_a_retouched_photograph_keeps_its_split(study):
    divide(stating(members(20), IN_ORDER), [], RULES, study)
    assert divide(members(5, pictures=1) + members(20)[5:], [], RULES, study).splits == IN_ORDER


@pytest.mark.parametrize("released", [False, True])
def test_another_dataset_with_the_same_names_inherits_nothing(study, released):
    if released:
        write_as_released(study, members(20), IN_ORDER)
    else:
        divide(stating(members(20), IN_ORDER), [], RULES, study)
    others = members(20, pictures=1)
    assert divide(others, [], RULES, study).splits == divide(others, [], RULES).splits != IN_ORDER


@pytest.mark.parametrize("released", [False, True])
def test_remembered_splits_do_not_defeat_random_ones(study, released):
    images = stating(members(20), ["test"] * 5 + ["train"] * 15)
    stated = divide(images, [], RULES, None if released else study).splits
    if released:
        write_as_released(study, images, stated)
    random = replace(RULES, resplit=True)
    drawn = divide(images, [], random, study).splits
    assert drawn == divide(members(20), [], RULES).splits != stated
    assert divide(images[1:], [], random, study).splits == drawn[1:]
    if not released:
        assert divide(images, [], RULES, study).splits == stated


def test_validation_is_drawn_again_when_its_images_have_gone(study):
    images = members(20)
    write_as_released(study, images, IN_ORDER)
    splits = divide(images[:5] + images[10:], [], RULES, study).splits
    assert Counter(splits[5:]) == {"train": 8, "val": 2}


def test_a_damaged_split_file_is_named(study):
    write_as_released(study, members(1), ["tset"])
    with pytest.raises(UserError, match=r"seed-0\.json is damaged"):
        divide(members(9), [], RULES, study)


@given(st.lists(st.integers(0, 25), min_size=8, max_size=60), st.integers(0, 9))
def test_folds_are_balanced_and_keep_groups_and_duplicates_whole(groups, seed):
    groups = [*groups, 30, 31, 32]
    images = [replace(m, group=str(g)) for m, g in zip(members(len(groups)), groups, strict=True)]
    division = divide(images, [(0, 1)], replace(AUTOMATIC, seed=seed))
    families = [groups[0] if group == groups[1] else group for group in groups]
    assert len(set(zip(families, division.fold, strict=True))) == len(set(families))
    assert [fold is None for fold in division.fold] == [s == "test" for s in division.splits]
    sizes = Counter(fold for fold in division.fold if fold is not None)
    assert sorted(sizes) == list(range(division.folds)) and 2 <= division.folds <= 5
    assert max(sizes.values()) - min(sizes.values()) <= max(Counter(families).values())


def test_folds_are_the_default_for_few_images_without_a_stated_validation_split():
    assert divide(members(199, given="train"), [], AUTOMATIC).folds == 5
    assert divide(members(200, given="train"), [], AUTOMATIC).folds == 0
    stated = stating(members(20), IN_ORDER)
    assert divide(stated, [], AUTOMATIC).folds == 0
    assert divide(stated, [], replace(AUTOMATIC, resplit=True)).folds == 5
    assert divide(stated, [], replace(RULES, folds=3)).folds == 3


def test_the_seed_decides_the_folds():
    images = members(30, given="train")
    first, again, other = (divide(images, [], replace(AUTOMATIC, seed=s)).fold for s in (1, 1, 2))
    assert first == again != other


def test_too_few_groups_give_fewer_folds_unless_a_number_was_asked_for():
    assert divide(members(4), [], AUTOMATIC).folds == 3
    with pytest.raises(UserError, match=r"data\.folds: 5 folds.*there are 3"):
        divide(members(4), [], replace(RULES, folds=5))


def test_the_origin_of_groups_and_splits_is_explained(study):
    images = [replace(image, group=f"p{n // 2}") for n, image in enumerate(members(12))]
    images[:2] = stating(images[:2], ["test"] * 2)
    divide(images[:10], [], AUTOMATIC, study)
    pairs = [Pair(image.id, None, None, image.given, image.group) for image in images]
    stated = Stated(pairs, set(), ["the column 'MRN'"], ["test.txt"])
    assert explain(stated, divide(images, [], AUTOMATIC, study), AUTOMATIC).splitlines() == [
        "Groups: 6, from the column 'MRN'.",
        "Splits: 2 from test.txt, 8 remembered in splits/, 2 drawn with seed 0.",
        "Folds: 5, of the 10 training and validation images.",
    ]


def test_ten_pairs_are_prepared_with_folds(tmp_path, capsys):
    write_pairs(tmp_path / "photos", 10)
    manifest = prepared(tmp_path, folds=None)
    assert "Groups: 0." in capsys.readouterr().err
    stores = [Store(tmp_path / "data/prepared" / split) for split in ("train", "val")]
    assert [(len(store), store.index["folds"]) for store in stores] == [(6, 5), (2, 5)]
    folds = {row["id"]: str(row["fold"]) for store in stores for row in store.rows}
    assert folds == {id: row["fold"] for id, row in manifest.items() if row["split"] != "test"}
    assert set(folds.values()) == set("01234")
