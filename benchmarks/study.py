"""What a study costs before any step runs, beside `git init` with `dvc init`, at two sizes.

Usage: study.py [PAIRS], which is 2,500 by default. No image is opened, so the files are empty.
"""

import sys
import tempfile
from pathlib import Path

from timing import LESIONSEG, timed


def main(work, pairs):
    for kind, suffix in (("images", "jpg"), ("masks", "png")):
        (work / "photos" / kind).mkdir(parents=True)
        for number in range(pairs):
            (work / "photos" / kind / f"{number}.{suffix}").touch()
    study = work / "study"
    found = {
        "git init, dvc init": timed(work, "sh", "-c", "git init plain && cd plain && dvc init"),
        "init --data": timed(work, *LESIONSEG, "init", study, "--data", "photos"),
        "fingerprint": timed(study, *LESIONSEG, "fingerprint"),
        "upgrade": timed(study, *LESIONSEG, "upgrade"),
        "--help": timed(study, *LESIONSEG, "--help"),
    }
    for name, (seconds, peak) in found.items():
        print(f"{pairs:>6} pairs  {name:<20}{seconds:6.2f} s {peak:6.2f} GB", flush=True)


if __name__ == "__main__":
    usual = int(sys.argv[1]) if sys.argv[1:] else 2500
    for count in (usual, 10 * usual):
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder), count)
