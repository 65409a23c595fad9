"""Whether the four ways to predict agree, and `mlflow models serve` by size and under load.

Usage: serving.py STUDY FOLDER, where STUDY has registered a model and FOLDER holds
isic2017-originals.
"""

import base64
import itertools
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import psutil
import requests
from PIL import Image
from predict import load_plain, median, plain_mask
from timing import LESIONSEG, timed

from lesionseg.api import Model

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support import read_json, serving

CLIENTS, SECONDS, EVERY_NTH_IS_BAD = 8, 60, 5
SIZES = ((2000, 1500), (6320, 4740))


def masks_without_a_server(study, address, model, files, work):
    import mlflow.pyfunc
    import pandas as pd

    masks = [model.predict(file).png() for file in files]
    timed(study, *LESIONSEG, "predict", address, *files, "--out", work)
    from_cli = [(work / f"{file.stem}_segmentation.png").read_bytes() for file in files]
    frame = pd.DataFrame({"image": [file.read_bytes() for file in files]})
    from_mlflow = list(mlflow.pyfunc.load_model(address).predict(frame)["mask"])
    for name, others in (("CLI", from_cli), ("loaded MLflow model", from_mlflow)):
        same = sum(a == b for a, b in zip(masks, others, strict=True))
        print(f"The {name} gives the API's mask for {same} of {len(files)} originals")
    return masks


def request(server, content):
    image = base64.b64encode(content).decode()
    return requests.post(f"{server}/invocations", json={"inputs": {"image": [image]}})


def server_gigabytes():
    children = psutil.Process().children(recursive=True)
    return max(child.memory_info().rss for child in children) / 1e9


def by_size(server, model, photograph, work):
    """One photograph from its file to a PNG. The plain script pays for no HTTP."""
    plain_model, file = load_plain(model.bundle), work / "sized.jpg"
    for size in SIZES:
        Image.open(photograph).resize(size).save(file, quality=95)
        with ThreadPoolExecutor(1) as pool:
            asking = pool.submit(
                median, lambda: request(server, file.read_bytes()).raise_for_status(), 15
            )
            peak = server_gigabytes()
            while not wait([asking], 0.05).done:
                peak = max(peak, server_gigabytes())
        api = median(lambda: model.predict(file).png(), 15)
        plain = median(partial(plain_mask, plain_model, model.bundle.size, file, work), 7)
        print(
            f"{size[0] * size[1] / 1e6:.0f} megapixels: served {1000 * asking.result():.0f} ms, "
            f"{peak:.2f} GB; Python API {1000 * api:.0f} ms; plain {1000 * plain:.0f} ms"
        )


def client(server, files, masks, number):
    """The seconds that each good request took, and the number of wrong answers."""
    seconds, wrong, stop = [], 0, time.monotonic() + SECONDS
    for turn in itertools.count(5 * number):
        content, is_bad = files[turn % len(files)].read_bytes(), turn % EVERY_NTH_IS_BAD == 0
        started = time.monotonic()
        reply = request(server, content[: len(content) // 2] if is_bad else content)
        if is_bad:
            wrong += reply.status_code != 400 or "cut short" not in reply.text
        else:
            seconds.append(time.monotonic() - started)
            found = reply.ok and base64.b64decode(reply.json()["predictions"][0]["mask"])
            wrong += found != masks[turn % len(files)]
        if time.monotonic() > stop:
            return seconds, wrong


def load(server, files, masks):
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(client, server, files, masks, n) for n in range(CLIENTS)]
        memory = []
        for _ in range(6):
            time.sleep(SECONDS / 6)
            memory.append(f"{server_gigabytes():.2f}")
    seconds = [taken for done in clients for taken in done.result()[0]]
    print(
        f"{CLIENTS} clients for {SECONDS} s, one request in {EVERY_NTH_IS_BAD} bad: "
        f"{len(seconds) / SECONDS:.1f} masks/s, median {1000 * statistics.median(seconds):.0f} ms, "
        f"{sum(done.result()[1] for done in clients)} wrong answers; GB over time:",
        *memory,
    )


if __name__ == "__main__":
    study, data = (Path(argument).resolve() for argument in sys.argv[1:])
    receipt = read_json(study / "outputs/register/receipt.json")
    os.environ["MLFLOW_TRACKING_URI"] = receipt["registry"].replace(":///.", f":///{study}/.")
    address = f"models:/{receipt['name']}/{receipt['version']}"
    files = sorted(data.glob("isic2017-originals/*Data/*.jpg"))
    model = Model(address, params=study / "params.yaml")
    with tempfile.TemporaryDirectory() as work:
        masks = masks_without_a_server(study, address, model, files, Path(work))
        command = ["mlflow", "models", "serve", "--env-manager", "local", "--model-uri", address]
        started = time.perf_counter()
        with serving(work, *command, UVICORN_ACCESS_LOG="false") as server:
            print(f"The server starts in {time.perf_counter() - started:.1f} s")
            by_size(server, model, files[0], Path(work))
            load(server, files, masks)
