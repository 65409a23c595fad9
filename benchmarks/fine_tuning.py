"""What fine-tuning `starter` on a few pairs does to a dataset's other images.

Usage: fine_tuning.py SOURCE PAIRS... [--draws SEED...] [--steps]

Each draw takes that many pairs of the dataset, as a lab's own, from `init` to a champion, and
times it. `--steps` calls the steps up to `evaluate` in this process, and needs no DVC or MLflow.
"""

import argparse
import contextlib
import json
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import fmean

from timing import LESIONSEG, timed

from lesionseg.config import read_params
from lesionseg.data.store import Store
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.scoring import score_logits
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.steps import pipeline
from lesionseg.steps.open_model import STARTER
from lesionseg.steps.train import untracked
from lesionseg.study import Study
from lesionseg.system.devices import Hardware
from lesionseg.system.files import read_csv, read_json


def run_steps(study, data, *, train):
    study.mkdir()
    settings = {"data": data, "train": {"start_from": "starter"}}
    (study / "params.yaml").write_text(json.dumps(settings))
    with contextlib.chdir(study):
        params, at = read_params(Path("params.yaml")), pipeline.Folders()
        for step in ("download", "prepare"):
            pipeline.STEPS[step].run(params, Study(study), at)
        if train:
            pipeline.train(params, Study(study), at.prepared, at.trained, track=untracked)
            pipeline.STEPS["evaluate"].run(params, Study(study), at)


def jaccards(weights, threshold, store):
    hardware = Hardware.choose(precision="fp32")
    model = hardware.place(segmenter.load(ModelConfig(name="atto-fpn"), weights))
    return {
        store.rows[at]["id"]: score_logits(logits, store.outline(at), threshold)["jaccard"]
        for at, logits in enumerate(predict_logits(model, store, hardware))
    }


def one_draw(work, source, chosen, steps_only):
    """The study that these pairs give, and the seconds to its champion."""
    for row in chosen:
        for kind in ("image", "mask"):
            file = source / row[kind]
            (work / "pairs" / f"{kind}s").mkdir(parents=True, exist_ok=True)
            shutil.copy(file, work / "pairs" / f"{kind}s" / f"{row['id']}{file.suffix}")
    study = work / "study"
    if steps_only:
        run_steps(study, {"name": "custom", "source": str(work / "pairs")}, train=True)
        return study, 0
    seconds = timed(work, *LESIONSEG, "init", study, "--data", "pairs")[0]
    seconds += timed(study, "dvc", "repro")[0]
    started = time.perf_counter()
    if subprocess.run([*LESIONSEG, "promote"], cwd=study, capture_output=True).returncode:
        print("The gate refused the next model.")
    return study, seconds + time.perf_counter() - started


def main(work, source, sizes, draws, steps_only):
    # As a further test set, every image of the source goes into one store.
    whole = {"name": "custom", "source": str(source), "label": "whole"}
    run_steps(work / "whole", {"test_on": [whole]}, train=False)
    store = Store(work / "whole/data/prepared/tests/whole")
    rows = [r for r in read_csv(work / "whole/data/prepared/manifest.csv") if r["split"] == "whole"]
    threshold = read_json(STARTER / "bundle.json")["threshold"]
    parent = jaccards(STARTER / "weights.safetensors", threshold, store)
    for size in sizes:
        for draw in draws:
            chosen = random.Random(draw).sample(rows, size)
            study, seconds = one_draw(work / f"{size}-{draw}", source, chosen, steps_only)
            others = [row["id"] for row in rows if row not in chosen]
            threshold = read_json(study / "outputs/evaluate/record.json")["threshold"]
            child = jaccards(study / "outputs/train/weights.safetensors", threshold, store)
            val = read_json(study / "outputs/evaluate/metrics.json")["val"]
            print(
                f"{source.name}, {size} pairs, draw {draw}: {len(others)} others go from "
                f"{fmean(map(parent.get, others)):.4f} to {fmean(map(child.get, others)):.4f}; out "
                f"of fold {val['jaccard']:.4f}; threshold {threshold}; {seconds:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("source", type=lambda text: Path(text).resolve())
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--draws", type=int, nargs="+", default=range(5))
    parser.add_argument("--steps", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), given.source, given.sizes, given.draws, given.steps)
