import io
import shutil
import sys
import tarfile
import unicodedata
from collections import Counter

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageOps

from lesionseg.data.store import Store
from lesionseg.errors import Problems, UserError
from lesionseg.reporting.pictures import save_sheet
from tests.support import (
    encoded,
    files_below,
    generated,
    prepared,
    rar,
    read_json,
    write_files,
    write_pair,
    write_pairs,
    zipped,
)


def assert_masks_belong_to_their_images(study, count):
    expected = [generated(number) for number in range(count)]
    small = np.stack([np.asarray(image.resize((64, 64)), int) for image, _ in expected])
    numbers = []
    for split in ("train", "val", "tests/test"):
        store = Store(study / "data/prepared" / split)
        for at in range(len(store)):
            numbers.append(np.abs(small - store.pixels(at)).mean((1, 2, 3)).argmin())
            assert np.array_equal(
                store.outline(at).mask(), np.asarray(expected[numbers[-1]][1]) > 0
            )
    assert sorted(numbers) == list(range(count))


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/{}.jpg", "masks/{}.png"),
        ("{}.jpg", "{}_mask.png"),
        ("{}.jpg", "masks/{}.png"),
        (
            "Photos/Näevus {}.JPG",
            unicodedata.normalize("NFD", "Ground Truth/näevus {}_Segmentation.PNG"),
        ),
        ("dermoscopy/{}.tif", "labels/{}.bmp"),
        ("images/site{0}/lesion.jpg", "masks/site{0}/lesion.png"),
        ("dermoscopy/site{0}/lesion.jpg", "masks/site{0}/lesion.png"),
        ("ISIC2018_Task1-2_Input/{}.jpg", "ISIC2018_Task1_GroundTruth/{}_segmentation.png"),
        ("lesion{0}/image.jpg", "lesion{0}/mask.png"),
        ("segmentation_test/images/image_{}.png", "segmentation_test/masks/mask_{}.png"),
        ("img{}.jpg", "img{}_mask.png"),
    ],
)
def test_usual_layouts_pair_by_name(tmp_path, image, mask):
    write_pairs(tmp_path / "photos", 12, image, mask)
    write_files(
        tmp_path / "photos",
        dict.fromkeys([".DS_Store", "._1.jpg", "Thumbs.db", "__MACOSX/2.jpg", "notes.txt"], b"x"),
    )
    prepared(tmp_path)
    assert_masks_belong_to_their_images(tmp_path, 12)
    assert read_json(tmp_path / "data/prepared/audit.json")["ignored_files"] == ["notes.txt"]


@pytest.mark.parametrize("layout", ["{split}/{kind}", "{kind}/{split}", "{split}_{kind}"])
def test_ready_made_splits_stand_even_when_names_repeat(tmp_path, layout):
    for number in range(9):
        split = ("Training", "valid", "test")[number % 3]
        image, mask = (
            f"{layout.format(split=split, kind=kind)}/{number // 3}.png"
            for kind in ("images", "masks")
        )
        write_pair(tmp_path / "photos", number, image, mask)
    for row in prepared(tmp_path).values():
        assert row["split"] in row["image"].lower()
    assert_masks_belong_to_their_images(tmp_path, 9)


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "pack"),
    [("a.zip", zipped), ("a.rar", rar), ("a.tar.gz", tarred), ("download", zipped)],
)
def test_archives(tmp_path, name, pack):
    write_pairs(tmp_path / "loose", 8)
    (tmp_path / name).write_bytes(pack(files_below(tmp_path / "loose")))
    prepared(tmp_path, source=name)
    assert_masks_belong_to_their_images(tmp_path, 8)
    assert (tmp_path / ".lesionseg/unpacked").exists() == (pack is not zipped)


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    "member", ["../../../escaped.jpg", "{}/escaped.jpg", "a\\..\\..\\escaped.jpg"]
)
def test_an_archive_that_escapes_its_folder_is_refused(tmp_path, pack, member):
    (tmp_path / "download").write_bytes(pack({member.format(tmp_path): b"x"}))
    with pytest.raises(UserError, match="outside the archive"):
        prepared(tmp_path, source="download")
    assert not list(tmp_path.rglob("*escaped.jpg"))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_that_expands_absurdly_is_refused(tmp_path, pack, monkeypatch):
    monkeypatch.setattr("lesionseg.data.fetch.archives._EXPANSION_ALLOWANCE", 1000)
    (tmp_path / "download").write_bytes(pack({"a.png": bytes(5_000_000)}))
    with pytest.raises(UserError, match="would expand"):
        prepared(tmp_path, source="download")


def test_a_truncated_zip_is_refused(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.png": encoded(generated(0)[0])})[:-100])
    with pytest.raises(UserError, match=r"a\.zip: cut short"):
        prepared(tmp_path, source="a.zip")


def test_every_problem_is_listed_at_once_and_nothing_is_written(tmp_path):
    photos = tmp_path / "photos"
    write_pairs(photos, 12)
    (photos / "masks/0.png").unlink()
    (photos / "images/1.jpg").unlink()
    generated(2)[1].reduce(2).save(photos / "masks/2.png")
    generated(3)[0].save(photos / "masks/3.png")
    (photos / "images/3.jpg").write_bytes((photos / "images/3.jpg").read_bytes()[:2000])
    generated(14)[0].resize(generated(4)[0].size).save(photos / "images/4.png")
    ImageOps.invert(generated(5)[1]).save(photos / "masks/5.png")
    generated(6)[1].transpose(Image.Transpose.ROTATE_90).save(photos / "masks/6.png")
    with pytest.raises(Problems) as caught:
        prepared(tmp_path)
    expected = [
        ("images/0.jpg", "without a mask"),
        ("images/3.jpg", "cut short"),
        ("images/4.jpg and images/4.png", "different photographs"),
        ("masks/1.png", "without an image"),
        ("masks/2.png", "unequal sizes"),
        ("masks/3.png", "not a binary mask"),
        ("masks/5.png", "inverted"),
        ("masks/6.png", "EXIF"),
    ]
    for problem, (file, cause) in zip(caught.value.problems, expected, strict=True):
        assert problem.startswith(file) and cause in problem
    assert not (tmp_path / "data/prepared").exists()


def test_files_of_different_patients_are_not_paired(tmp_path):
    write_pairs(tmp_path / "photos", 6)
    write_pair(tmp_path / "photos", 7, "anna/lesion.jpg", "bert/lesion_mask.png")
    with pytest.raises(UserError, match="2 problems"):
        prepared(tmp_path)


@pytest.mark.parametrize("source", ["photos", "photos/pairs.csv"])
def test_a_csv_keeps_patients_together_and_honours_its_splits(tmp_path, source):
    write_pairs(tmp_path / "photos", 30, "a/é{}.jpg", "b/{}x.png")
    rows = [f"A\\É{n}.JPG;./b/{n}x.png;{'Test' if n == 0 else ''};P{n // 3}" for n in range(30)]
    (tmp_path / "photos/pairs.csv").write_text(
        "\r\n".join(["Image;Mask;Split;Patient", *rows]), "cp1252"
    )
    manifest = prepared(tmp_path, source=source)
    assert len({(row["group"], row["split"]) for row in manifest.values()}) == 10
    assert manifest["é2"]["split"] == "test"
    assert_masks_belong_to_their_images(tmp_path, 30)


def test_a_csv_may_point_outside_its_folder_and_names_what_is_missing(tmp_path):
    write_pairs(tmp_path / "photos", 8)
    rows = [f"../photos/images/{n}.jpg,{tmp_path}/photos/masks/{n}.png" for n in range(9)]
    write_files(tmp_path, {"lists/pairs.csv": "\n".join(["image,mask", *rows[:8]]).encode()})
    assert len(prepared(tmp_path, source="lists/pairs.csv")) == 8
    write_files(tmp_path, {"lists/pairs.csv": "\n".join(["image,mask", *rows, rows[0]]).encode()})
    with pytest.raises(
        UserError, match=r"(?s)line 10: .*8.jpg' does not exist.*line 11: .*used on line 2"
    ):
        prepared(tmp_path, source="lists/pairs.csv")


def test_folders_named_for_patients_are_groups(tmp_path):
    for number in range(20):
        write_pair(
            tmp_path / "photos",
            number,
            f"Patient {number // 4}/{number}.jpg",
            f"Patient {number // 4}/{number}_mask.png",
        )
    assert len({(row["group"], row["split"]) for row in prepared(tmp_path).values()}) == 5


def test_splits_are_remembered_through_additions_renames_and_removals(tmp_path):
    photos = tmp_path / "photos"
    write_pairs(photos, 30)
    before = {id: row["split"] for id, row in prepared(tmp_path).items()}
    assert Counter(before.values()) == {"train": 22, "val": 4, "test": 4}

    shutil.rmtree(photos)
    write_pairs(photos, 20, first=30)
    prepared(tmp_path)
    write_pairs(photos, 30, "images/renamed{}.webp", "masks/renamed{}.png")
    after = prepared(tmp_path)
    assert {id: after[f"renamed{id}"]["split"] for id in before} == before


def test_twins_stay_together_in_our_splits(tmp_path):
    write_pairs(tmp_path / "photos", 15)
    write_pairs(tmp_path / "photos", 15, "images/copy{}.webp", "masks/copy{}.png")
    manifest = prepared(tmp_path)
    audit = read_json(tmp_path / "data/prepared/audit.json")
    assert sorted(audit["duplicates"]) == sorted([f"{n}", f"copy{n}"] for n in range(15))
    assert audit["across_splits"] == []
    assert all(manifest[f"{n}"]["split"] == manifest[f"copy{n}"]["split"] for n in range(15))


@pytest.mark.parametrize("source", ["data/raw", "data/raw/clinic", "data/source.path"])
def test_photographs_may_lie_where_download_writes(tmp_path, source):
    write_pairs(tmp_path / "data/raw/clinic", 8)
    (tmp_path / "data/source.path").write_text(f"{tmp_path / 'data/raw'}\n")
    files, listings = files_below(tmp_path / "data/raw/clinic"), []
    for _ in range(2):
        assert len(prepared(tmp_path, source=source)) == 8
        listings.append(read_json(tmp_path / "data/raw/manifest.json"))
    assert listings[0] == listings[1] and files_below(tmp_path / "data/raw/clinic") == files


def test_unpaired_files_are_told_by_cause_and_can_be_skipped(tmp_path):
    write_pairs(tmp_path / "photos", 14)
    for number in range(8, 14):
        (tmp_path / f"photos/images/{number}.jpg").unlink()
    with pytest.raises(UserError, match=r"(?s)6 files, such as.*data\.unpaired") as caught:
        prepared(tmp_path)
    assert len(str(caught.value).splitlines()) == 7
    assert len((tmp_path / ".lesionseg/problems.txt").read_text().splitlines()) == 6
    assert len(prepared(tmp_path, unpaired="skip")) == 8
    assert len(read_json(tmp_path / "data/prepared/audit.json")["skipped"]) == 6


def test_the_sheet_shows_the_least_plausible_outline_first(tmp_path, monkeypatch):
    write_pairs(tmp_path / "photos", 8)
    ImageChops.offset(generated(5)[1], 90, 60).save(tmp_path / "photos/masks/5.png")
    captions = []

    def noting(path, title, tiles, columns):
        captions.extend(caption for _, caption in tiles)
        save_sheet(path, title, tiles, columns)

    monkeypatch.setattr("lesionseg.reporting.outlines.save_sheet", noting)
    prepared(tmp_path)
    assert len(captions) == 8 and captions[0].endswith(" 5")
    assert Image.open(tmp_path / "data/prepared/outlines.jpg").width > 1000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
def test_worker_processes_give_what_threads_do(tmp_path, monkeypatch):
    """One pair is too large for a worker's memory, and falls to the parent."""
    write_pairs(tmp_path / "loose", 30)
    photograph, mask = (picture.resize((4000, 3000), 0) for picture in generated(30))
    large = {
        "images/30.jpg": encoded(photograph, "JPEG"),
        "masks/30.png": encoded(mask.convert("P")),
    }
    (tmp_path / "a.zip").write_bytes(zipped(files_below(tmp_path / "loose") | large))
    prepared(tmp_path, source="a.zip")
    with_threads = files_below(tmp_path / "data/prepared")
    monkeypatch.setattr("lesionseg.system.forks.LEAST_ITEMS", 1)
    monkeypatch.setattr("lesionseg.system.forks.core_count", lambda: 2)
    assert len(prepared(tmp_path, source="a.zip")) == 31
    assert files_below(tmp_path / "data/prepared") == with_threads


def test_one_image_cannot_be_split(tmp_path):
    write_pairs(tmp_path / "photos", 1)
    with pytest.raises(UserError, match="Add images"):
        prepared(tmp_path)


@pytest.mark.parametrize("shift", [0, 1])
def test_masks_of_other_photographs_get_a_warning(tmp_path, capsys, shift):
    for number in range(12):
        pair = generated(number)[0], generated(number + shift)[1]
        for picture, name in zip(pair, (f"{number}.jpg", f"{number}_mask.png"), strict=True):
            write_files(tmp_path / "in", {name: encoded(picture.resize((128, 96), 0))})
    prepared(tmp_path / "study", name="custom", source=tmp_path / "in")
    assert ("most outlines do not follow" in capsys.readouterr().err) == bool(shift)


def test_a_table_with_a_column_for_each_photograph_lists_no_pairs(tmp_path, capsys):
    write_pairs(tmp_path / "in", 9)
    rows = [f"P{n},{3 * n}.jpg,{3 * n + 1}.jpg,{3 * n + 2}.jpg\n" for n in range(3)]
    (tmp_path / "in/t.csv").write_text("".join(["patient,photo1,photo2,photo3\n", *rows]))
    prepared(tmp_path / "study", name="custom", source=tmp_path / "in")
    assert "Groups: 3, from the column 'patient' of t.csv.\n" in capsys.readouterr().err
