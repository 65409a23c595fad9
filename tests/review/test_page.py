"""Every action on the page, in a real browser, checked in the masks that it saves."""

import cv2
import numpy as np
import pytest
from selenium.webdriver import Keys

from lesionseg.api import Model
from lesionseg.data.predicted.records import read_folder
from tests.predict.support import edited
from tests.review.browser import CHROMIUM, DRIVER, Page, reviewing, start_browser
from tests.review.support import LESION, NAMES, STRAY, covers, field, row, saved
from tests.support import read_csv, read_json

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver")


@pytest.fixture(scope="module")
def driver():
    with start_browser(1000, 640) as driver:
        yield driver


@pytest.fixture
def page(driver, masks):
    with reviewing(masks) as server:
        yield Page(driver, server.invitation)
        loaded = driver.execute_script("return performance.getEntriesByType('resource')")
        assert all(resource["name"].startswith(server.address) for resource in loaded)
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []


def with_margin(number, size, margin):
    return cv2.resize(field(Model("starter").bundle.size, number), size[::-1]) > -margin


def jaccard(one, other):
    return (one & other).sum() / (one | other).sum()


def test_accept_skip_and_no_lesion_go_through_the_folder(page, masks):
    before = [saved(masks, number) for number in range(3)]
    assert (page.text("name"), page.text("left")) == ("turned.jpg", "3 left")
    width, height = page.box()[2:]
    assert width / height == pytest.approx(2 / 3, abs=0.01)
    page.press(Keys.ENTER)
    assert page.text("name") == f"{NAMES[1]}.jpg" and NAMES[1] in page.text("list")
    page.press("s")
    page.click("empty")
    assert (page.text("left"), page.text("tally")) == ("1 left", "2 of 3 reviewed, 1 skipped")
    assert [row(masks, n)["status"] for n in range(3)] == ["accepted", "predicted", "corrected"]
    assert all(np.array_equal(saved(masks, number), before[number]) for number in (0, 1))
    assert saved(masks, 2).shape == (240, 320) and not saved(masks, 2).any()
    pairs = {one.stem for one in read_folder(masks) if one.status != "predicted"}
    assert pairs == {NAMES[0], NAMES[2]}

    page.driver.refresh()
    page.settle()
    assert "skipped" in page.text("cardTitle")
    page.press(Keys.ENTER)
    page.click("accept")
    assert (page.text("cardTitle"), page.text("left")) == ("All reviewed", "0 left")


def test_the_margin_follows_scrolling_keys_dragging_and_its_slider(page, masks):
    overlay, drawn = (masks / "turned_overlay.jpg").read_bytes(), page.drawn()
    page.scroll(-400)
    assert page.text("marginValue") == "+1.00" and page.drawn() != drawn
    page.press(Keys.UP, Keys.UP, Keys.DOWN, Keys.ENTER)
    wider = saved(masks, 0)
    assert wider.shape == (1500, 1000)
    assert jaccard(wider, with_margin(0, wider.shape, 1.25)) > 0.998

    assert (masks / "turned_overlay.jpg").read_bytes() != overlay
    assert (row(masks, 0)["status"], int(row(masks, 0)["area"])) == ("corrected", wider.sum())
    lesions = [one for one in read_csv(masks / "lesions.csv") if "turned" in one["mask"]]
    assert sum(float(one["area"]) for one in lesions) == pytest.approx(wider.sum() / 100)
    assert read_json(masks / "turned.json")["flags"]["accepted"]

    page.drag((0.5, 0.5), (0.3, 0.5))
    dragged = float(page.text("marginValue"))
    page.press(Keys.ENTER)
    page.driver.find_element("id", "margin").send_keys(Keys.HOME)
    page.press(Keys.ENTER)
    assert dragged < -1
    for number, margin in [(1, dragged), (2, -12)]:
        assert jaccard(saved(masks, number), with_margin(number, (240, 320), margin)) > 0.998


def test_a_click_removes_a_stray_region_for_any_margin(page, masks):
    page.drag(STRAY)
    page.drag(LESION)
    assert "only region" in page.text("message")
    page.scroll(-400)
    page.press(Keys.ENTER, "x", Keys.ENTER)
    for number, margin in [(0, 1), (1, 0)]:
        mask = saved(masks, number)
        expected = with_margin(number, mask.shape, margin)
        expected[:, int(0.7 * mask.shape[1]) :] = False
        assert jaccard(mask, expected) > 0.998


def test_strokes_land_where_they_are_drawn_at_any_zoom(page, masks):
    before, fitted = saved(masks, 0), page.box()
    page.press("b")
    page.drag((0.2, 0.9), (0.5, 0.9), (0.8, 0.9))
    page.press("e", "[", "[", "[", "]")
    page.drag((0.3, 0.5))
    page.press("+")
    assert page.box()[2] == pytest.approx(1.5 * fitted[2], abs=2)
    page.drag((0.5, 0.6), box=np.append(fitted[:2] - fitted[2:] / 4, 1.5 * fitted[2:]))
    drawn = page.drawn()
    page.press(Keys.SHIFT + Keys.DOWN)
    assert page.drawn() != drawn
    page.press("0")
    assert np.array_equal(page.box(), fitted)
    page.press(Keys.ENTER)

    after = saved(masks, 0)
    assert all(covers(after, (x, 0.9)) for x in (0.2, 0.35, 0.8)) and covers(after, LESION)
    assert after[1200:, 500].sum() == pytest.approx(2 * 18 * 1500 / fitted[3], abs=4)
    holes = cv2.connectedComponentsWithStats((before & ~after).view(np.uint8))[3][1:]
    assert np.allclose(sorted(holes.tolist()), [[300, 750], [500, 900]], atol=4)
    assert np.array_equal(after[:600], before[:600])


def test_undo_takes_back_changes_and_then_decisions(page, masks):
    path, drawn = masks / "turned_segmentation.png", page.drawn()
    before, table = path.read_bytes(), (masks / "predictions.csv").read_bytes()
    page.press("h")
    assert page.drawn() != drawn
    page.press("x")
    removed = page.drawn()
    page.press("z")
    assert page.drawn() == drawn != removed
    page.press(Keys.SHIFT + "z", Keys.RIGHT, Keys.LEFT)
    assert page.drawn() == removed and path.read_bytes() == before

    page.press(Keys.ENTER)
    assert not covers(saved(masks, 0), STRAY)
    page.press("z")
    page.wait(lambda: page.text("status") == "Changed, not saved")
    page.settle()
    assert (page.text("name"), page.text("left")) == ("turned.jpg", "3 left")
    assert (path.read_bytes(), (masks / "predictions.csv").read_bytes()) == (before, table)
    page.press("r", Keys.ENTER)
    assert row(masks, 0)["status"] == "accepted" and covers(saved(masks, 0), STRAY)

    page.press("?", "n")
    assert "Keep only the largest" in page.text("keys") and page.text("left") == "2 left"


def test_a_mask_changed_elsewhere_is_not_overwritten_unseen(page, masks):
    path = masks / "turned_segmentation.png"
    path.write_bytes(correction := edited(path.read_bytes()))
    page.press(Keys.ENTER)
    page.wait(lambda: page.text("status") == "Corrected")
    assert "changed elsewhere" in page.text("message") and path.read_bytes() == correction

    before = saved(masks, 0)
    page.scroll(-800)
    page.press(Keys.ENTER)
    after = saved(masks, 0)
    assert (after >= before).all() and after[:10, :10].all() and after.sum() > 1.1 * before.sum()


def test_a_double_click_decides_on_one_photograph(page):
    for id, tally in [("accept", "1 of 3 reviewed"), ("empty", "2 of 3 reviewed")]:
        page.click(id)
        second = "arguments[0].dispatchEvent(new MouseEvent('click', {detail: 2}))"
        page.driver.execute_script(second, page.driver.find_element("id", id))
        page.settle()
        assert page.text("tally") == tally


def test_strokes_outlast_predicting_again(page, masks):
    page.press("b")
    page.drag((0.2, 0.9), (0.8, 0.9))
    Model("starter").predict_files(masks.parent / "photos", masks, margin=-1)
    page.press(Keys.ENTER)
    page.wait(lambda: page.text("status") == "Changed, not saved")
    page.settle()
    assert "changed elsewhere" in page.text("message") and not covers(saved(masks, 0), (0.5, 0.9))
    page.press(Keys.ENTER, Keys.ENTER)
    assert covers(saved(masks, 0), (0.5, 0.9)) and page.text("left") == "1 left"


def test_changes_that_were_not_accepted_are_pointed_out(page):
    page.press(Keys.UP, "r")
    assert page.text("status") != "Changed, not saved"
    page.press(Keys.ENTER, Keys.LEFT, Keys.UP, Keys.RIGHT, Keys.ENTER, Keys.ENTER)
    assert "not saved" in page.text("cardText")
    marked = page.driver.find_elements("css selector", "li[data-state^=Changed]")
    assert [row.text for row in marked] == ["turned.jpg"]
