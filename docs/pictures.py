"""Makes the walkthrough's pictures again.

Usage: python -m docs.pictures FOLDER, where FOLDER holds isic2017-originals.
"""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from selenium.webdriver import Keys

from lesionseg.api import Model
from tests.review.browser import Page, reviewing, start_browser

DOCS = Path(__file__).parent
OUTLINED = "ISIC_0000163"
WIDTH, HEIGHT, GAP = 280, 200, 8


def draw_outputs(photograph, masks):
    outputs = [masks / f"{photograph.stem}_{end}" for end in ("segmentation.png", "overlay.jpg")]
    row = Image.new("RGB", (3 * WIDTH + 2 * GAP, HEIGHT), "white")
    for number, file in enumerate([photograph, *outputs]):
        row.paste(Image.open(file).resize((WIDTH, HEIGHT)), (number * (WIDTH + GAP), 0))
    row.save(DOCS / "walkthrough-outputs.jpg", quality=82, optimize=True)


def draw_page(masks):
    with start_browser(1200, 700) as driver, reviewing(masks) as server:
        page = Page(driver, server.address)
        page.press(Keys.ENTER, "s", Keys.UP, Keys.ENTER)
        screen = Image.open(io.BytesIO(driver.get_screenshot_as_png())).convert("RGB")
    screen.save(DOCS / "review.jpg", quality=75, optimize=True)


if __name__ == "__main__":
    originals = {file.stem: file for file in Path(sys.argv[1]).glob("isic2017-originals/*/*.jpg")}
    with tempfile.TemporaryDirectory() as work:
        masks = Path(work, "masks")
        Model("starter").predict_files(originals.values(), masks, overlays=True)
        draw_outputs(originals[OUTLINED], masks)
        draw_page(masks)
