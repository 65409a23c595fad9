"""Peak memory for the largest picture of each kind that is accepted, alone and under load.

Usage: memory.py [SHARE], where SHARE is the part of each kind's limit to use (1 by default).
"""

import base64
import math
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import cv2
import numpy as np
import psutil
import requests
from PIL import Image
from timing import LESIONSEG, timed

from lesionseg.data.decode.images import encode, measure
from lesionseg.data.decode.memory import BUDGET
from lesionseg.tracking.limits import MAX_REQUEST

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support import serving

CLIENTS = 8
TURNED = Image.Exif()
TURNED[0x0112] = 6


def flat(mode, kind, **options):
    return lambda side: encode(Image.new(mode, (side, side)), kind, exif=TURNED, **options)


def twelve_bit(side):
    return cv2.imencode(".png", np.full((side, side, 4), 4000, np.uint16))[1].tobytes()


KINDS = {
    "progressive.jpg": flat("RGB", "JPEG", progressive=True, subsampling=0),
    "grey.png": flat("L", "PNG", compress_level=1),
    "clear.png": flat("RGBA", "PNG", compress_level=1),
    "twelve-bit.png": twelve_bit,
    "colour.tif": flat("RGB", "TIFF", compression="tiff_deflate", strip_size=2**30),
    "clear.webp": flat("RGBA", "WEBP", method=0),
    "clear.avif": flat("RGBA", "AVIF", speed=10, subsampling="4:4:4"),
    "clear.jp2": flat("RGBA", "JPEG2000"),
}


def largest(make, share):
    sample = make(64)
    per_pixel = (measure(sample, "sample")[1] - len(sample)) / 64**2
    return make(math.isqrt(int(0.99 * share * BUDGET / per_pixel)))


def under_load(server, label, bodies):
    def post(body):
        headers = {"Content-Type": "application/json"}
        return requests.post(f"{server}/invocations", body, headers=headers)

    family, peak = psutil.Process().children(recursive=True), 0
    with ThreadPoolExecutor(len(bodies)) as pool:
        asking = [pool.submit(post, body) for body in bodies]
        while wait(asking, 0.02).not_done:
            peak = max(peak, sum(process.memory_info().rss for process in family))
    replies = [done.result() for done in asking]
    print(
        f"Server, {label}: {peak / 1e9:.2f} GB; statuses {sorted(r.status_code for r in replies)}; "
        f"longest answer {max(len(r.content) for r in replies):,} bytes"
    )


def request(content):
    return b'{"inputs": {"image": ["%s"]}}' % base64.b64encode(content)


def main(work, share):
    (work / "photos").mkdir()
    for name, make in KINDS.items():
        file = work / "photos" / name
        file.write_bytes(largest(make, share))
        seconds, peak = timed(work, *LESIONSEG, "predict", "starter", file, "--out", name)
        pixels = math.prod(measure(file.read_bytes(), name)[0])
        print(f"{name}, {pixels / 1e6:.0f} megapixels: {seconds:.1f} s, {peak:.2f} GB")
    files = sorted((work / "photos").iterdir())
    seconds, peak = timed(work, *LESIONSEG, "predict", "starter", *files, "--out", "all")
    print(f"All in one command: {seconds:.1f} s, {peak:.2f} GB")

    (work / "params.yaml").write_text("{}")
    timed(work, *LESIONSEG, "register", "--exported", "starter")
    command = ["mlflow", "models", "serve", "--env-manager", "local", "-m", "models:/lesionseg/1"]
    store = {"MLFLOW_TRACKING_URI": "sqlite:///.lesionseg/mlflow.db", "UVICORN_ACCESS_LOG": "false"}
    large = [request(file.read_bytes()) for file in files]
    junk = request(bytes(int(0.749 * share * MAX_REQUEST)))
    with serving(work, *command, **store) as server:
        under_load(server, "all of those at once", large)
        under_load(server, "full-size requests that hold no image", [junk] * CLIENTS)
        under_load(server, "full-size requests that are not JSON", [junk[1:]] * CLIENTS)
        under_load(server, "both", large + [junk] * 2 + [junk[1:]] * 2)
        under_load(server, "a request of twice the limit", [b" " * (2 * MAX_REQUEST)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), float(sys.argv[1]) if sys.argv[1:] else 1.0)
