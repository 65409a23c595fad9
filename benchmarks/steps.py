"""Each step's time and memory through each interface, beside a plain script, at two sizes.

Usage: steps.py FOLDER WORK, where FOLDER holds isic2017-small. It trains one epoch of `quick`, and
leaves the larger study in WORK/dvc.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from timing import LESIONSEG, timed, timed_by_stage

from lesionseg.config import read_yaml
from lesionseg.data.datasets import DATASETS
from lesionseg.kubeflow.values import merged

STEPS = ("download", "prepare", "train", "evaluate", "export", "register")
HERE = Path(__file__).resolve().parent


def link_photos(data, photos, stride):
    source, pairs = data / "isic2017-small", 0
    for part in DATASETS["isic2017"].parts:
        for kind, folder in (("images", part.images), ("masks", part.masks)):
            (photos / part.split / kind).mkdir(parents=True)
            files = sorted((source / folder).iterdir())[::stride]
            for file in files:
                (photos / part.split / kind / file.name).symlink_to(file)
        pairs += len(files)
    return pairs


def new_study(folder, settings):
    timed(folder.parent, *LESIONSEG, "init", folder)
    params = folder / "params.yaml"
    params.write_text(json.dumps(merged(read_yaml(params), settings)))
    return folder


def one_by_one(folder, *command):
    found = {step: timed(folder, *command, step) for step in STEPS}
    seconds, peaks = zip(*found.values(), strict=True)
    return found | {"all": (sum(seconds), max(peaks))}


def main(data, work, stride):
    pairs = link_photos(data, work / "photos", stride)
    settings = {
        "data": {"name": "custom", "source": str(work / "photos"), "folds": 0},
        "model": {"name": "atto-fpn"},
        "train": {"recipe": "quick", "epochs": 1, "min_epoch_size": 0},
    }
    study = new_study(work / "dvc", settings)
    kubeflow = [sys.executable, "-m", "pipelines", "run", "one-model", "--out", work / "kubeflow"]
    kubeflow += [f"state={work / 'state'}", f"overrides={json.dumps(settings)}"]
    columns = {
        "plain script": one_by_one(work, sys.executable, HERE / "plain_steps.py"),
        "lesionseg": one_by_one(new_study(work / "cli", settings), *LESIONSEG),
        "dvc repro": timed_by_stage(study, r"Running stage '(\w+)'", "dvc", "repro"),
        "kfp.local": timed_by_stage(HERE.parent, r"Executing task .*?'([\w-]+)'", *kubeflow),
    }
    print(f"{pairs} pairs".ljust(12), *(name.rjust(18) for name in columns))
    for step in (*STEPS, "all"):
        cells = ("{:.1f} s, {:.2f} GB".format(*column[step]) for column in columns.values())
        print(step.ljust(12), *(cell.rjust(18) for cell in cells))
    idle = min(timed(study, "dvc", "repro") for _ in range(2))
    print("dvc repro with nothing to do: {:.1f} s, {:.2f} GB".format(*idle), flush=True)


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # or these models would become real challengers
    data, work = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        main(data, Path(folder), stride=10)
    main(data, work, stride=1)
