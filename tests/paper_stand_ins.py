"""Stand-ins for the costly steps of the papers' stages, so that all 14 tables can be made.

A stand-in's result follows from what it was handed, so a row that is wired to another's network,
loss or data gets another's figures.
"""

import json
import zlib
from types import SimpleNamespace

import numpy as np

from lesionseg.evaluation import statistics
from lesionseg.evaluation.metrics import METRICS
from lesionseg.papers import data, paths, profile, score
from lesionseg.papers.results import Splits
from lesionseg.records import TrainingRecord
from lesionseg.steps import pipeline
from lesionseg.system.devices import Hardware
from lesionseg.system.files import read_json, write_csv, write_json

IMAGES = 12


def figure(*facts):
    """A number from 0.5 to 0.9 that stands for these facts."""
    return 0.5 + 0.4 * zlib.crc32(json.dumps(facts).encode()) / 2**32


def network(name, options):
    """Its name, with whichever of the options the papers' tables vary."""
    modules = "".join(key[0] for key in ("csab", "mscb", "dbb") if options.get(key))
    return " ".join(filter(None, [name, modules, *map(str, options.get("rates", []))]))


def install(monkeypatch):
    """Returns the machine, whose `name` a test may change, and which lists its `trainings`."""
    machine = SimpleNamespace(name="Machine A", trainings=[])

    def prepare(plan, folders, dataset):
        config, counts = plan.data(dataset), {"train": len(dataset), "test": IMAGES}
        about = {"images": dataset, "counts": counts, "description": dataset.upper()}
        splits = Splits(name=config.name, **about) if config else Splits()
        splits.write(folders.out / paths.prepared(dataset) / paths.SPLITS)

    def train(params, study, prepared, out, reuse):
        config, model, dataset = params.train, params.model, prepared.parent.name
        machine.trainings.append(f"{dataset}/{out.parent.name}")
        curves = [f"{split}_{name}" for split in ("train", "val") for name in ("dice", "jaccard")]
        TrainingRecord(
            git_commit=study.commit(),
            model=model.model_dump(),
            train=config.model_dump(),
            data={"name": dataset, "description": "", "hash": ""},
            **dict.fromkeys(("encoder_weights", "parent")),
            code_hash="",
            hardware=machine.name,
            history=[{"epoch": n} | dict.fromkeys(curves, 1 - 0.5 / n) for n in (1, 2)],
            seconds=figure(network(model.name, model.options), dataset),
        ).write(out / "record.json")

    def evaluate(config, prepared, trained, out, examples, validation):
        record = read_json(trained / "record.json")
        loss = [record["train"][key] for key in ("bce_weight", "dice_weight")]
        facts = network(**record["model"]), "{:g}+{:g}".format(*loss), record["data"]["name"]
        write_scores(figure(*facts, prepared.parent.name), out)

    def write_scores(mean, out):
        noise = np.random.default_rng(int(mean * 1e9)).uniform(-0.04, 0.04, IMAGES)
        rows = [
            {"split": "test", "id": n, "lesion_fraction": n / IMAGES} | dict.fromkeys(METRICS, x)
            for n, x in enumerate((mean + noise - noise.mean()).tolist())
        ]
        write_json(out / "metrics.json", {"test": {"jaccard": mean, "images": IMAGES}})
        write_csv(out / "per_image.csv", rows)

    def otsu(predict, threshold, seen, prepared, out, examples):
        write_scores(figure("otsu", prepared.parent.name), out)

    def count(config, size):
        parameters = int(1e8 * figure(network(config.name, config.options)))
        return {"parameters": parameters, "macs": size[0] * size[1]}

    for owner, name, stand_in in (
        (data, "download", lambda *_: None),
        (data, "prepare", prepare),
        (pipeline, "train", train),
        (score, "evaluate", evaluate),
        (score, "write_scores", otsu),
        (score, "find_spec", lambda _: None),
        (profile, "build", lambda _: None),
        (profile, "fused", lambda _: None),
        (profile.cost, "count", count),
        (profile.cost, "latency", lambda *_: figure(machine.name)),
        (Hardware, "describe", lambda _: machine.name),
        (statistics, "_RESAMPLES", 20),
        (statistics, "_PERMUTATIONS", 99),
    ):
        monkeypatch.setattr(owner, name, stand_in)
    return machine
