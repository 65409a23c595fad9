"""`lesionseg score` beside ISIC's official scorer, on masks of 30 megapixels.

Usage: score.py FOLDER, where FOLDER holds isic2017-validation-masks.
"""

import sys
import tempfile
from pathlib import Path

from PIL import Image
from timing import LESIONSEG, timed

SIZE, COUNTS = (6748, 4499), (10, 100)  # ISIC's largest
OFFICIAL = (sys.executable, "-m", "isic_challenge_scoring", "segmentation")


def main(data, work):
    """Real outlines, each scored against the next one."""
    files = sorted((data / "isic2017-validation-masks").rglob("*.png"))[: COUNTS[0]]
    for number, file in enumerate(files):
        Image.open(file).resize(SIZE, Image.Resampling.NEAREST).save(work / f"{number}.png")
    for count in COUNTS:
        folders = [work / f"{kind}-{count}" for kind in ("truth", "predicted")]
        for shift, folder in enumerate(folders):
            folder.mkdir()
            for number in range(count):
                source = work / f"{(number + shift) % len(files)}.png"
                (folder / f"ISIC_{number:07}_segmentation.png").hardlink_to(source)
        ours, peak = timed(work, *LESIONSEG, "score", *folders)
        official, official_peak = timed(work, *OFFICIAL, *folders)
        print(
            f"{count} pairs of 30 megapixels: {ours:.1f} s, {peak:.2f} GB; the official scorer "
            f"{official:.1f} s, {official_peak:.2f} GB; {official / ours:.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
