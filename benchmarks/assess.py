"""`lesionseg assess` beside `predict` and then `score`, which leave nothing out.

Usage: assess.py FOLDER [PAIRS...], where FOLDER holds ham10000-part.
"""

import sys
import tempfile
from pathlib import Path

from timing import LESIONSEG, timed

COUNTS = (100, 1000)


def main(data, work, counts):
    images = sorted((data / "ham10000-part").glob("*images*/*.jpg"))
    masks = data / "ham10000-part/HAM10000_segmentations_lesion_tschandl"
    for count in counts:
        source = work / str(count)
        for kind in ("images", "masks"):
            (source / kind).mkdir(parents=True)
        for image in images[:count]:
            mask = f"{image.stem}_segmentation.png"
            (source / "images" / image.name).symlink_to(image)
            (source / "masks" / mask).symlink_to(masks / mask)
        ours, peak = timed(work, *LESIONSEG, "assess", "starter", "--data", source, "--out", "a")
        found = f"found-{count}"
        predict, _ = timed(
            work, *LESIONSEG, "predict", "starter", source / "images", "--out", found
        )
        score, _ = timed(work, *LESIONSEG, "score", source / "masks", found)
        print(
            f"assess, {count} pairs: {ours:.1f} s, {peak:.2f} GB; predict and score "
            f"{predict + score:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder), list(map(int, sys.argv[2:])) or COUNTS)
