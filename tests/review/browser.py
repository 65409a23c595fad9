"""A real browser on the review page."""

import os
import shutil
import threading
from contextlib import contextmanager

import numpy as np
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.wait import WebDriverWait

from lesionseg.review.server import Server
from lesionseg.review.session import Session

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
DRIVER = shutil.which("chromedriver")
# Where the photograph lies on the page: the box of the canvas's pixels that are not clear.
_PICTURE_BOX = """
const canvas = document.getElementById("canvas"), pen = canvas.getContext("2d");
const span = ({data}) => {
  const solid = data.filter((_, at) => at % 4 == 3);
  return [solid.indexOf(255), solid.lastIndexOf(255) + 1];
};
const [left, right] = span(pen.getImageData(0, canvas.height >> 1, canvas.width, 1));
const [top, bottom] = span(pen.getImageData(canvas.width >> 1, 0, 1, canvas.height));
const {x, y} = canvas.getBoundingClientRect();
return [x + left, y + top, right - left, bottom - top];
"""


def start_browser(width=1366, height=768):
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for argument in (
        "--headless=new",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # With the driver's path, Selenium looks for nothing to download.
    driver = webdriver.Chrome(options, webdriver.ChromeService(DRIVER))
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    return driver


@contextmanager
def reviewing(folder):
    server = Server(Session(folder))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()


class Page:
    """Places on the photograph are shares of its width and height."""

    def __init__(self, driver, address):
        self.driver = driver
        driver.get(address)
        self.settle()

    def text(self, id):
        return self.driver.find_element("id", id).text

    def wait(self, condition):
        return WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def settle(self):
        """Until all is saved, and a photograph or a card is shown."""
        script = """
        const done = arguments[0], text = (id) => document.getElementById(id).textContent;
        const look = () => requestAnimationFrame(() => setTimeout(() => {
          const shows = text("facts") || !document.getElementById("card").hidden;
          shows && text("saving") != "Saving…" ? done() : look();
        }));
        look();
        """
        self.driver.execute_async_script(script)

    def act(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        """One after another. In a string of two, the first is held down."""
        for *held, key in keys:
            actions = self.act()
            for modifier in held:
                actions.key_down(modifier)
            actions.send_keys(key, *held).perform()
            self.settle()

    def click(self, id):
        self.driver.find_element("id", id).click()
        self.settle()

    def box(self):
        return np.array(self.driver.execute_script(_PICTURE_BOX))

    def point(self, place, box=None):
        box = self.box() if box is None else box
        return [int(value) for value in (box[:2] + box[2:] * place).round()]

    def drag(self, first, *others, box=None):
        actions = self.act()
        pointer = actions.w3c_actions.pointer_action
        pointer.move_to_location(*self.point(first, box)).pointer_down()
        for place in others:
            pointer.move_to_location(*self.point(place, box))
        pointer.pointer_up()
        actions.perform()
        self.settle()

    def scroll(self, pixels, place=(0.5, 0.5)):
        origin = ScrollOrigin.from_viewport(*self.point(place))
        self.act().scroll_from_origin(origin, 0, pixels).perform()
        self.settle()

    def drawn(self):
        """The canvas, as a PNG's address."""
        return self.driver.execute_script("return document.getElementById('canvas').toDataURL()")
