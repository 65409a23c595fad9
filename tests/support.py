"""Datasets and studies for the tests."""

import contextlib
import io
import json
import os
import signal
import socket
import struct
import subprocess
import time
import zipfile
import zlib
from functools import cache

import numpy as np
import requests
from PIL import Image

from lesionseg.cli import app
from lesionseg.data.datasets.demo import draw
from lesionseg.data.decode.images import encode
from lesionseg.system.files import read_csv

ATTO = {"name": "atto-fpn"}
TINY = {"size": [64, 64], "epochs": 2, "batch_size": 7}
# A network's file, for tests of what lies around the network.
SMALL_NETWORK = """
from torch import nn

def build(pretrained):
    first = nn.Conv2d(3, 8, 5, padding=2, bias=False)
    return nn.Sequential(first, nn.BatchNorm2d(8), nn.ReLU(), nn.Conv2d(8, 1, 1))
"""


@cache
def generated(number):
    picture, mask = draw(np.random.default_rng((99, number)))
    return picture, Image.fromarray(mask).convert("L")


def encoded(image, kind="PNG", **options):
    return encode(image, kind, **options)


def write_pair(folder, number, image_name=None, mask_name=None):
    names = (image_name or f"images/{number}.jpg", mask_name or f"masks/{number}.png")
    for picture, name in zip(generated(number), names, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(folder / name)


def write_pairs(folder, count, image="images/{}.jpg", mask="masks/{}.png", first=0):
    for number in range(first, first + count):
        write_pair(folder, number, image.format(number), mask.format(number))


def write_params(folder, **sections):
    """Without cross-validation, which trains six times. `folds: None` asks for the default."""
    if sections.get("data", {}).get("name") == "custom":
        sections["data"] = {"folds": 0} | sections["data"]
    folder.mkdir(exist_ok=True)
    (folder / "params.yaml").write_text(json.dumps(sections, default=str))


def lesionseg(folder, *arguments):
    """Run a command in this process, so that its UserError can be caught."""
    with contextlib.chdir(folder):
        app(list(map(str, arguments)), standalone_mode=False)


def run_steps(folder, *steps):
    for step in steps:
        lesionseg(folder, step)


def shell(folder, *command, env=None):
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env=env,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(folder, *command, **environment):
    """Run an MLflow server command on a free port of loopback, and give its address."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    options = {"cwd": folder, "env": os.environ | environment, "start_new_session": True}
    with subprocess.Popen([*command, "--port", str(port)], **options) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(requests.ConnectionError):
                    if requests.get(f"{address}/health", timeout=60).ok:
                        break
                time.sleep(0.2)
            yield address
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def read_json(path):
    return json.loads(path.read_text())


def prepared(folder, **data):
    """Download and prepare, and return the manifest's rows by id."""
    write_params(folder, data={"name": "custom", "source": "photos"} | data, train=TINY)
    run_steps(folder, "download", "prepare")
    return {row["id"]: row for row in read_csv(folder / "data/prepared/manifest.csv")}


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def files_below(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def rar(files):
    """A RAR 4 archive without compression. No free program writes the format."""

    def block(kind, flags, body):
        header = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(header) & 0xFFFF) + header

    blocks = [b"Rar!\x1a\x07\x00", block(0x73, 0, bytes(6))]
    for name, content in files.items():
        name = name.replace("/", "\\").encode()
        fields = (
            len(content),
            len(content),
            2,
            zlib.crc32(content),
            0x21 << 16,
            20,
            0x30,
            len(name),
            0x20,
        )
        blocks += [block(0x74, 0x8000, struct.pack("<IIBIIBBHI", *fields) + name), content]
    return b"".join([*blocks, block(0x7B, 0x4000, b"")])


def isic_zips(part, pairs, mask_suffix="_segmentation"):
    """A part's two zips as ISIC publishes them. `pairs` maps an id to a JPEG and a PNG."""
    images = {f"{part.images}/{id}.jpg": image for id, (image, _) in pairs.items()}
    masks = {f"{part.masks}/{id}{mask_suffix}.png": mask for id, (_, mask) in pairs.items()}
    first, (_, mask) = next(iter(pairs.items()))
    images[f"{part.images}/{first}_superpixels.png"] = mask
    images[f"{part.images}/LICENSE.txt"] = b"CC-0"
    return {f"{part.images}.zip": zipped(images), f"{part.masks}.zip": zipped(masks)}


def generated_isic(numbers):
    return {
        f"ISIC_{n:07}": (encoded(generated(n)[0], "JPEG"), encoded(generated(n)[1]))
        for n in numbers
    }


def ph2_files(numbers):
    files = {"PH2Dataset/PH2_dataset.txt": b"|| Name || Diagnosis ||"}
    for number in numbers:
        name, (image, mask) = f"IMD{number:03}", generated(number)
        base = f"PH2Dataset/PH2 Dataset images/{name}/{name}"
        files[f"{base}_Dermoscopic_Image/{name}.bmp"] = encoded(image, "BMP")
        files[f"{base}_lesion/{name}_lesion.bmp"] = encoded(
            mask.convert("1" if number % 2 else "RGB"), "BMP"
        )
        files[f"{base}_roi/{name}_R1_Label4.bmp"] = encoded(mask.convert("1"), "BMP")
    return files


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
