"""`lesionseg kubeflow compile` and `manifest`, and the first step of a run, by the study's size.

    python benchmarks/cluster.py [PAIRS]

The floor is importing Kubeflow's SDK. benchmarks/steps.py times `run` beside DVC.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import LESIONSEG, timed

PLAN = (
    "from pathlib import Path; from dataclasses import replace; "
    "from lesionseg.kubeflow.form import Form; from lesionseg.kubeflow.one_model import plan; "
    "plan(replace(Form.read(Path('params.yaml')), state=str(Path.cwd())))"
)
COMMANDS = {
    "import kfp": (sys.executable, "-c", "import kfp.kubernetes"),
    "compile": (*LESIONSEG, "kubeflow", "compile"),
    "manifest": (*LESIONSEG, "kubeflow", "manifest", "--trainer=2.3", "state=s3://b/p"),
    "plan": (sys.executable, "-c", PLAN),
}


def write_study(folder, pairs, photos):
    """The files are empty, because these commands only list them."""
    for kind in ("images", "masks"):
        (photos / kind).mkdir(parents=True)
        for number in range(pairs):
            (photos / kind / f"{number}.png").touch()
    settings = {"data": {"name": "custom", "source": str(photos)}}
    (folder / "params.yaml").write_text(json.dumps(settings))


def main(usual=2000):
    print("| Pairs | Command | Seconds | Peak GB |\n|---|---|---|---|")
    for pairs in (usual, 10 * usual):
        with tempfile.TemporaryDirectory() as study:
            write_study(Path(study), pairs, Path(study, "photos"))
            for name, command in COMMANDS.items():
                seconds, gigabytes = timed(study, *command)
                print(f"| {pairs:,} | {name} | {seconds:.1f} | {gigabytes:.2f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
