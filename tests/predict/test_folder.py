"""`predict` replaces only an untouched prediction of the same photograph."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from lesionseg.data.predicted.records import read_folder
from lesionseg.errors import UserError
from lesionseg.predictions.folder import Folder
from tests.predict.support import edited, mask_at, released_png, visible
from tests.support import read_csv, write_pair

FIRST, SECOND = "IMG_0001_segmentation.png", "site2/IMG_0001_segmentation.png"


@pytest.fixture
def sites(tmp_path, monkeypatch):
    """Two folders whose photographs have one name."""
    monkeypatch.chdir(tmp_path)
    for number in (1, 2):
        write_pair(tmp_path, number, f"site{number}/IMG_0001.jpg", ".mask.png")
    return tmp_path / "out"


def listed(out):
    """The table, which must agree with the masks that are there."""
    rows = {row["mask"]: row for row in read_csv(out / "predictions.csv")}
    assert set(rows) == {name for name in visible(out) if name.endswith("_segmentation.png")}
    assert all(int(row["area"]) == mask_at(out / name).sum() for name, row in rows.items())
    return {name: (row["image"], row["status"]) for name, row in rows.items()}


def test_a_second_folder_with_the_same_names_loses_nothing(model, sites):
    model.predict_files("site1", sites, csv=True, overlays=True)
    before = visible(sites)
    assert model.predict_files("site2", sites, csv=True).renamed == [sites / SECOND]
    assert all(visible(sites)[name] == before[name] for name in (FIRST, "IMG_0001_overlay.jpg"))
    both = {FIRST: ("site1/IMG_0001.jpg", "predicted"), SECOND: ("site2/IMG_0001.jpg", "predicted")}
    assert listed(sites) == both

    batch = model.predict_files(["site2", "site1"], sites, margin=2)
    assert batch.written == 2 and listed(sites) == both
    for image, mask in batch.masks.items():
        assert np.array_equal(mask_at(mask), model.predict(image, margin=2).mask)
    assert visible(sites)["IMG_0001_overlay.jpg"] != before["IMG_0001_overlay.jpg"]

    (sites / FIRST).unlink()
    model.predict_files("site2", sites)
    assert list(listed(sites)) == [SECOND]


def test_a_new_photograph_at_an_old_path_gets_a_new_mask(model, sites):
    model.predict_files("site1", sites, csv=True)
    before = (sites / FIRST).read_bytes()
    os.replace("site2/IMG_0001.jpg", "site1/IMG_0001.jpg")
    model.predict_files("site1", sites)
    assert (sites / FIRST).read_bytes() == before and len(listed(sites)) == 2


@pytest.mark.parametrize("keeps_stamp", [True, False])
def test_a_corrected_mask_is_kept_and_the_table_follows_it(model, sites, keeps_stamp):
    model.predict_files("site1", sites, csv=True)
    options = {} if keeps_stamp else {"pnginfo": PngImagePlugin.PngInfo()}
    (sites / FIRST).write_bytes(correction := edited((sites / FIRST).read_bytes(), **options))
    for _ in range(2):
        batch = model.predict_files("site1", sites, margin=1)
        assert (batch.written, batch.kept) == (0, 1)
        assert (sites / FIRST).read_bytes() == correction
        assert listed(sites) == {FIRST: ("site1/IMG_0001.jpg", "corrected")}


def test_stamps_guard_the_masks_where_the_records_were_not_copied(model, sites):
    model.predict_files("site1", sites)
    shutil.rmtree(sites / ".predictions")
    (sites / FIRST).write_bytes(correction := edited((sites / FIRST).read_bytes()))
    model.predict_files("site2", sites)
    assert model.predict_files("site1", sites, csv=True).kept == 1
    assert (sites / FIRST).read_bytes() == correction and set(listed(sites)) == {FIRST, SECOND}


@pytest.mark.parametrize("name", ["predictions.csv", "lesions.csv", "IMG_0001_overlay.jpg"])
def test_an_edited_table_or_overlay_is_never_replaced(model, sites, name):
    model.predict_files("site1", sites, csv=True, overlays=True)
    (sites / name).write_bytes(work := (sites / name).read_bytes() + b"seen by a doctor\n")
    if name.endswith(".csv"):
        with pytest.raises(UserError, match=f"{name} has been edited"):
            model.predict_files("site1", sites, csv=True)
    assert model.predict_files("site1", sites, margin=1, overlays=True).edited == [sites / name]
    assert (sites / name).read_bytes() == work


def test_a_table_cut_to_the_first_releases_columns_counts_as_edited(model, sites):
    model.predict_files("site1", sites, csv=True)
    table = sites / "predictions.csv"
    table.write_text(work := re.sub(r",\w+\n", "\n", table.read_text()))
    assert model.predict_files("site2", sites).edited == [table] and table.read_text() == work


def test_a_mask_saved_at_another_size_is_kept_and_not_measured(model, sites):
    model.predict_files("site1", sites, mm_per_pixel=0.1)
    Image.open(sites / FIRST).reduce(2).save(sites / FIRST)
    assert model.predict_files("site1", sites).kept == 1
    [row] = read_csv(sites / "predictions.csv")
    assert (row["status"], row["area"], read_csv(sites / "lesions.csv")) == ("corrected", "", [])


@pytest.mark.parametrize("name", [FIRST, "IMG_0001_overlay.jpg", "predictions.csv"])
def test_nothing_is_written_where_a_persons_file_is_in_the_way(model, sites, name):
    sites.mkdir()
    (sites / name).write_text("a day's work")
    with pytest.raises(UserError, match="not an earlier prediction"):
        model.predict_files("site1", sites, overlays=True, csv=True)
    assert visible(sites) == {name: b"a day's work"}


@pytest.mark.parametrize("moved", [["out"], ["out", "site1"], ["site1"]])
def test_a_moved_folder_keeps_its_pairs(model, sites, moved):
    model.predict_files("site1", sites)
    (sites / FIRST).write_bytes(edited((sites / FIRST).read_bytes()))
    (new := sites.parent / "elsewhere").mkdir()
    for name in moved:
        shutil.move(name, new)
    out, site = (new / name if name in moved else sites.parent / name for name in ("out", "site1"))
    if moved == ["site1"]:
        with pytest.raises(UserError, match="has moved"):
            next(read_folder(out)).entry.find_photograph(out)
        assert model.predict_files(site, out).kept == 1
    [outlined] = read_folder(out)
    photograph, _ = outlined.entry.find_photograph(out)
    assert (photograph, outlined.mask) == (site.resolve() / "IMG_0001.jpg", out / FIRST)


@pytest.mark.parametrize("write", ["save_entry", "write", "save_mask"])
def test_a_run_that_dies_between_two_files_is_mended_by_the_next(model, sites, monkeypatch, write):
    model.predict_files("site1", sites, csv=True, overlays=True)
    with monkeypatch.context() as patch:
        patch.setattr(Folder, write, lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            model.predict_files("site1", sites, margin=2)
    assert [outlined.status for outlined in read_folder(sites)] == ["predicted"]
    batch = model.predict_files("site1", sites, margin=2)
    assert (batch.written, batch.edited, list(listed(sites))) == (1, [], [FIRST])


def test_two_runs_at_once_lose_nothing(model, sites):
    for number in range(8):
        write_pair(sites.parent, 3 + number, f"site{1 + number % 2}/{number // 2}.jpg", ".mask.png")
    with ThreadPoolExecutor() as pool:
        runs = list(
            pool.map(lambda site: model.predict_files(site, sites, csv=True), ["site1", "site2"])
        )
    assert len(listed(sites)) == 10
    for image, mask in (runs[0].masks | runs[1].masks).items():
        assert np.array_equal(mask_at(mask), model.predict(image).mask)


def test_a_name_that_is_not_utf8_is_remembered(model, sites):
    os.rename("site1/IMG_0001.jpg", b"site1/caf\xe9.jpg")
    for _ in range(2):
        assert model.predict_files("site1", sites, csv=True).written == 1
    assert len(read_csv(sites / "predictions.csv")) == len(list(read_folder(sites))) == 1


@pytest.mark.parametrize("has_table", [True, False])
def test_the_first_releases_folder_goes_on(model, sites, has_table):
    found = model.predict("site1/IMG_0001.jpg")
    sites.mkdir()
    (sites / FIRST).write_bytes(old := released_png(found.mask))
    if has_table:
        (sites / "predictions.csv").write_text(
            "image,mask,width,height,area,fraction,confidence,review\n"
            f"site1/IMG_0001.jpg,{FIRST},{found.mask.shape[1]},{len(found.mask)},1,0.1,0.9,False\n"
        )
    model.predict_files("site2", sites, csv=True)
    assert (sites / FIRST).read_bytes() == old
    assert len(read_csv(sites / "predictions.csv")) == 1 + has_table
    model.predict_files("site1", sites, margin=2 * has_table)
    assert (sites / FIRST).read_bytes() != old and set(listed(sites)) == {FIRST, SECOND}
