"""The review page in a real browser, on folders of 30-megapixel photographs.

Usage: review.py FOLDER [COUNT...], where FOLDER holds isic2017-originals.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from PIL import Image
from timing import LESIONSEG

from lesionseg.api import Model
from lesionseg.data.predicted.records import MASK, record_path

sys.path.append(str(Path(__file__).parents[1]))
from tests.review.browser import Page, start_browser

COUNTS = (200, 2000)
DISTINCT, SIZE = 4, (6748, 4499)
DECISIONS, LOOKING_SECONDS = 12, 0.7
# From a key to the first frame that is drawn with another photograph, and to its being saved.
_TIME_KEY = """
const [key, done] = arguments, text = (id) => document.getElementById(id).textContent;
const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
const name = text("name"), start = performance.now();
document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
(async () => {
  do await frame(); while (key != "ArrowUp" && (text("name") == name || !text("facts")));
  const shown = performance.now() - start;
  while (text("saving") == "Saving…") await frame();
  done([shown, performance.now() - start]);
})();
"""


def make_folder(work, originals, count):
    """A few photographs are predicted, and their outputs copied. Nothing is cached by content."""
    photos, masks, model = work / "photos", work / f"masks{count}", Model("starter")
    if not photos.exists():
        photos.mkdir()
        largest = sorted(originals, key=lambda file: file.stat().st_size)[-DISTINCT:]
        for number, file in enumerate(largest):
            Image.open(file).resize(SIZE).save(photos / f"{number}.jpg", quality=95)
    model.predict_files(photos, masks, csv=True)
    for number in range(DISTINCT, count):
        old, new = str(number % DISTINCT), str(number)
        shutil.copy(masks / f"{old}{MASK}", masks / f"{new}{MASK}")
        for suffix in (".json", ".logits"):
            shutil.copy(record_path(masks, old, suffix), record_path(masks, new, suffix))
    return masks


def measure(driver, masks, count):
    start, command = time.perf_counter(), [*LESIONSEG, "review", masks, "--no-browser"]
    with psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            Page(driver, server.stdout.readline().strip())
            opening, margins, decisions = time.perf_counter() - start, [], []
            for _ in range(min(DECISIONS, count - 1)):
                time.sleep(LOOKING_SECONDS)
                margins.append(driver.execute_async_script(_TIME_KEY, "ArrowUp")[0])
                decisions.append(driver.execute_async_script(_TIME_KEY, "Enter"))
            unforeseen = driver.execute_async_script(_TIME_KEY, "ArrowLeft")[0]
            status = Path(f"/proc/{server.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].split()[0]) / 1e6
            browser = psutil.Process(driver.service.process.pid).children(recursive=True)
            tab = sum(process.memory_full_info().pss for process in browser) / 1e9
        finally:
            server.kill()
    shown, saved = zip(*decisions, strict=True)
    print(
        f"{count} photographs: the first is shown {opening:.1f} s after the command; the next in "
        f"{statistics.median(shown):.0f} ms (at worst {max(shown):.0f}); one that was not "
        f"fetched ahead in {unforeseen:.0f} ms; a margin moves in "
        f"{statistics.median(margins):.0f} ms; a decision is saved in "
        f"{statistics.median(saved):.0f} ms; the server peaks at {peak:.2f} GB, and the whole "
        f"browser holds {tab:.2f} GB"
    )


if __name__ == "__main__":
    originals = list(Path(sys.argv[1]).glob("isic2017-originals/*Data/*.jpg"))
    with tempfile.TemporaryDirectory() as work, start_browser() as driver:
        for count in map(int, sys.argv[2:] or COUNTS):
            measure(driver, make_folder(Path(work), originals, count), count)
