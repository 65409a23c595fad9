"""`lesionseg papers` on a table of tiny networks and generated images, which shows its own cost.

Usage: papers.py [ROWS...]. DVC is the peer for finding that nothing is left to do.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import LESIONSEG, timed

COUNTS = (2, 20)
NETWORK = """
from torch import nn

def build(pretrained, width):
    return nn.Sequential(nn.Conv2d(3, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, 1, 1))
"""


def main(work, count):
    def report(name, *command):
        seconds, peak = timed(study, *command)
        print(f"{name}, {count} rows: {seconds:.1f} s, {peak:.2f} GB", flush=True)

    study, papers = work / str(count), (*LESIONSEG, "papers")
    timed(work, *LESIONSEG, "init", study)
    rows = {
        f"row-{n}": {"title": f"Row {n}", "model": {"name": "net.py", "options": {"width": 2 + n}}}
        for n in range(count)
    }
    tables = {"mine": {"title": "Mine", "data": "isic2017", "rows": list(rows)}}
    settings = study / "pipelines/papers"
    settings.mkdir(parents=True)
    (settings / "experiments.yaml").write_text(json.dumps({"extras": rows, "tables": tables}))
    (study / "net.py").write_text(NETWORK)
    report("papers init", *papers, "init")
    report("papers plan", *papers, "plan", "mine")
    report("papers run --jobs 2", *papers, "run", "mine", "--jobs", "2")
    report("papers run, with nothing to do", *papers, "run", "mine")
    report("papers publish", *papers, "publish", "tables.md")
    dvc = (sys.executable, "-m", "dvc")
    timed(study, *dvc, "commit", "--force", "--with-deps", "pipelines/papers/dvc.yaml:mine")
    report("dvc repro, with nothing to do", *dvc, "repro", "pipelines/papers/dvc.yaml:mine")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for count in list(map(int, sys.argv[1:])) or COUNTS:
            main(Path(folder), count)
