"""Have a release write a small study, which every later release must open.

Usage: write_study.py ARCHIVE.tar.xz, with that release installed. The images are generated.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

EDITS = {
    "  name: demo ": "  name: custom ",
    "  source: null ": "  source: data/photos ",
    "  name: res-cdd-net ": "  name: msfa-net ",
    "    width: null ": "    width: 4 ",
    "  size: null ": "  size: [64, 64] ",
    "  epochs: null": "  epochs: 30 # 20 was too few",
    "  learning_rate: null": "  learning_rate: 1e-2",
}


def write_pairs(folder):
    for number in range(20):
        chance = np.random.default_rng(number)
        mask = Image.new("L", (96, 72))
        corners = [*chance.integers(5, 30, 2), chance.integers(50, 90), chance.integers(45, 68)]
        ImageDraw.Draw(mask).ellipse(corners, fill=255)
        mottle = Image.fromarray(chance.integers(190, 255, (6, 8), np.uint8)).resize(mask.size)
        shade = np.asarray(mottle) / 255 * (1 - np.asarray(mask) / 500)
        image = Image.fromarray((shade[..., None] * (230, 180, 160)).astype(np.uint8))
        for picture, name in ((image, f"images/{number}.jpg"), (mask, f"masks/{number}.png")):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            picture.save(folder / name)


def main(archive):
    study = Path(tempfile.gettempdir(), "lesionseg-release", "study")

    def run(command):
        subprocess.run(command.split(), cwd=study, check=True)

    write_pairs(study / "data/photos")
    run("lesionseg init .")
    text = (study / "params.yaml").read_text()
    for old, new in EDITS.items():
        text = text.replace(old, new)
    (study / "params.yaml").write_text(text)
    run("dvc repro")
    run("lesionseg promote --force first")
    run("lesionseg predict models:/lesionseg@champion data/photos/images --out masks")

    def without_caches(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        caches = ("/.git", "/.dvc/tmp", "/.dvc/cache", "/.lesionseg/models", "/__pycache__")
        return None if member.name.endswith(caches) else member

    with tarfile.open(archive, "w:xz") as file:
        file.add(study, "study", filter=without_caches)


if __name__ == "__main__":
    main(sys.argv[1])
