"""Each step's settings, inputs and outputs, for the command line, dvc.yaml and Kubeflow alike.

A step imports its code only when it runs, so that `lesionseg --help` starts quickly.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from lesionseg.study import Study

if TYPE_CHECKING:
    from lesionseg.config import Params
    from lesionseg.inference.bundle import Bundle


@dataclass(frozen=True)
class Folders:
    """What the steps pass to each other. The defaults are a study's."""

    raw: Path = Path("data/raw")
    prepared: Path = Path("data/prepared")
    trained: Path = Path("outputs/train")
    evaluated: Path = Path("outputs/evaluate")
    exported: Path = Path("outputs/export")
    registered: Path = Path("outputs/register")


@dataclass(frozen=True)
class Step:
    run: Callable[["Params", Study, Folders], None]
    summary: str
    sections: tuple[str, ...]  # of params.yaml
    inputs: tuple[str, ...]  # fields of Folders, as `out` is
    out: str
    # What it writes in `out`, by where that may go. Names, paths and pixels are private.
    private: tuple[str, ...] = ()
    for_git: tuple[str, ...] = ()
    for_remote: tuple[str, ...] = ()
    # Settings that it needs in order to run, and that cannot change what it writes.
    indifferent_to: tuple[str, ...] = ()
    # Short hashes that stand for what it wrote, each of the files that these patterns find.
    hashes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # What of its inputs makes DVC run it again: such hashes, or a record that identifies the rest.
    reads: tuple[str, ...] = ()


def open_parent(params: "Params", study: Study) -> "Bundle | None":
    from lesionseg.steps.open_model import open_parent

    return open_parent(params.train.start_from, study, params.tracking)


def train(
    params: "Params",
    study: Study,
    prepared: Path,
    out: Path,
    reuse: bool = False,
    track: Callable[..., None] | None = None,
) -> None:
    """Train from the parent that the settings name. `track` takes the place of MLflow."""
    from lesionseg.steps.train import train, untracked

    if track is None and find_spec("mlflow"):
        from lesionseg.tracking.client import Connection
        from lesionseg.tracking.runs import LiveRun

        track = LiveRun(Connection(params.tracking, study)).update
    parent = open_parent(params, study)
    train(params.model, params.train, study, prepared, out, parent, track or untracked, reuse)


def _download(params: "Params", study: Study, at: Folders) -> None:
    from lesionseg.steps.download import download

    download(params.data, study, at.raw)


def _prepare(params: "Params", study: Study, at: Folders) -> None:
    from lesionseg.steps.prepare import prepare

    prepare(params.data, params.train.size, study, at.raw, at.prepared)


def _evaluate(params: "Params", study: Study, at: Folders) -> None:
    from lesionseg.records import TrainingRecord
    from lesionseg.steps.evaluate import evaluate
    from lesionseg.system.files import claim, read_json, set_aside, write_json

    evaluate(params.evaluate, at.prepared, at.trained, at.evaluated)
    # `dvc exp show` has a column for each number, so it is given one for each split.
    summary = {
        split: {"jaccard": scores["jaccard"]}
        for split, scores in read_json(at.evaluated / "metrics.json").items()
        if "jaccard" in scores and not split.endswith("_without_leaks")
    }
    set_aside(file := at.evaluated / "summary.json")  # ours went with the earlier scores
    write_json(file, summary)
    claim(at.evaluated, [file.name])
    # Not sooner: if DVC is stopped before it has stored the weights, it deletes them.
    study.forget_checkpoints(TrainingRecord.read(at.trained / "record.json", "train"))


def _export(params: "Params", study: Study, at: Folders) -> None:
    from lesionseg.steps.export import export

    export(at.prepared, at.trained, at.evaluated, at.exported)


def _register(params: "Params", study: Study, at: Folders) -> None:
    from lesionseg.steps.register import register

    register(params.registration, params.tracking, study, at.exported, at.evaluated, at.registered)


STEPS = {
    "download": Step(
        _download,
        "Fetch and verify the datasets.",
        sections=("data",),
        indifferent_to=("data.hold_out", "data.folds"),
        inputs=(),
        out="raw",
        private=("manifest.json",),
        hashes={"files": ("manifest.json",)},
    ),
    "prepare": Step(
        _prepare,
        "Pair, check, resize, audit and split the images.",
        sections=("data", "model", "train"),
        indifferent_to=("model", "train"),  # but for the size, which its fingerprint adds
        inputs=("raw",),
        reads=("files",),
        out="prepared",
        private=("train", "val", "tests", "manifest.csv", "audit.json"),
        hashes={"seen": ("train/index.json", "val/index.json"), "unseen": ("tests/**/index.json",)},
    ),
    "train": Step(
        lambda params, study, at: train(params, study, at.prepared, at.trained),
        "Train, or resume an interrupted run.",
        sections=("model", "train", "tracking"),
        indifferent_to=("tracking",),
        inputs=("prepared",),
        reads=("seen",),
        out="trained",
        for_git=("history.csv",),
        for_remote=("weights.safetensors", "seen.json", "record.json"),
    ),
    "evaluate": Step(
        _evaluate,
        "Score the validation and test images.",
        sections=("evaluate",),
        inputs=("prepared", "trained"),
        reads=("seen", "unseen", "outputs/train/record.json"),
        out="evaluated",
        private=("per_image.csv", "overlays"),
        for_git=("summary.json", "metrics.json", "record.json"),
        hashes={"scores": ("metrics.json", "record.json")},
    ),
    "export": Step(
        _export,
        "Fuse the network and write a verified bundle.",
        sections=(),
        inputs=("prepared", "trained", "evaluated"),
        reads=("seen", "outputs/train/record.json", "scores"),
        out="exported",
        for_remote=(
            *("bundle.json", "model.onnx", "weights.safetensors"),
            *("validation.csv", "seen.json"),
        ),
    ),
    "register": Step(
        _register,
        "Register the bundle in MLflow as the challenger.",
        sections=("tracking", "register"),
        inputs=("exported", "evaluated"),
        reads=("outputs/export/bundle.json",),
        out="registered",
        for_git=("receipt.json",),
    ),
}
