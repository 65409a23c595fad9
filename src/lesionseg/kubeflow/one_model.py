"""The steps of the one-model pipeline. Each imports only what it runs."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from lesionseg.config import Params, validated
from lesionseg.data.config import DataConfig
from lesionseg.errors import UserError
from lesionseg.evaluation.config import EvaluateConfig
from lesionseg.kubeflow.job import (
    Values,
    open_job,
    open_study,
    overridden,
    require_lasting_registry,
    write_job,
)
from lesionseg.records import Manifest, TrainingRecord
from lesionseg.steps.fingerprint import fingerprints
from lesionseg.steps.open_model import open_parent
from lesionseg.study import Study
from lesionseg.system.files import exclusive, hash_json, read_json

# The sections that each step is given. The others do not disturb its cache.
_SECTIONS = {
    "download": ["data"],
    "prepare": ["data"],
    "train": ["model", "train", "tracking"],
    "evaluate": ["evaluate"],
    "export": [],
    "register": ["data", "tracking", "register", "promote"],
}


def plan(form: Values, overrides: str, state: str) -> dict[str, str]:
    """Check the settings, and write each step's job. `form` is laid out as params.yaml."""
    params = validated(Params, overridden(form, overrides), "the form")
    values = params.model_dump(mode="json", by_alias=True)
    with open_study(state) as study:
        require_lasting_registry(params.tracking, study)
        study.mirror.restore(study.splits_file(params.data.seed))  # fails now if S3 is amiss
        parent = open_parent(params.train.start_from, study, params.tracking)
        notes = fingerprints(params, study, parent)
    return {
        step: write_job(state, params={key: values[key] for key in keys}, fingerprint=notes[step])
        for step, keys in _SECTIONS.items()
    }


def download(text: str, out: Path) -> None:
    from lesionseg.kubeflow import data

    with open_job(text) as (job, study):
        data.download(DataConfig.model_validate(job["params"]["data"]), study, out)


def prepare(text: str, raw: Path, out: Path) -> dict[str, Any]:
    """Returns the audit."""
    from lesionseg.kubeflow import data

    with open_job(text) as (job, study):
        config = DataConfig.model_validate(job["params"]["data"])
        data.prepare(config, tuple(job["fingerprint"]["size"]), study, raw, out)
    return read_json(out / "audit.json")


def train(text: str, gpus: int, prepared: Path, out: Path) -> TrainingRecord:
    from lesionseg.kubeflow.training import train_once

    with open_job(text) as (job, study):
        trained = train_once(Params.model_validate(job["params"]), study, prepared, gpus)
        record, expected = TrainingRecord.read(trained / "record.json", "train"), job["fingerprint"]
        weights = record.encoder_weights
        if record.parent != expected["parent"] or weights not in (None, expected["weights"]):
            raise UserError("The starting weights changed during this run. Start it again.")
        shutil.copytree(trained, out, dirs_exist_ok=True)
    return record


def evaluate(text: str, gpus: int, prepared: Path, trained: Path, out: Path) -> dict[str, Any]:
    """Returns the metrics."""
    from lesionseg.steps.evaluate import evaluate
    from lesionseg.system.devices import require_gpus

    require_gpus(gpus)
    with open_job(text) as (job, _):
        evaluate(EvaluateConfig.model_validate(job["params"]["evaluate"]), prepared, trained, out)
    return read_json(out / "metrics.json")


def export(text: str, prepared: Path, trained: Path, evaluated: Path, out: Path) -> str:
    """Returns the model card."""
    from lesionseg.reporting.card import model_card
    from lesionseg.steps.export import export

    with open_job(text):
        export(prepared, trained, evaluated, out)
    return model_card(Manifest.read(out / "bundle.json", "export"))


def register(text: str, exported: Path, trained: Path, evaluated: Path, out: Path) -> int:
    """Returns the version."""
    from lesionseg.steps.register import register

    with open_job(text) as (job, study):
        params = Params.model_validate(job["params"])
        register(params.registration, params.tracking, study, exported, trained, evaluated, out)
    return read_json(out / "receipt.json")["version"]


def promote(text: str, version: int, raw: Path, prepared: Path) -> tuple[bool, str]:
    """Whether the version is now the champion, and why."""
    from lesionseg.kubeflow import data
    from lesionseg.steps.promote import Data, promote
    from lesionseg.tracking.client import Connection

    with open_job(text) as (job, study):
        params = Params.model_validate(job["params"])
        decision = promote(
            params.promote,
            Connection(params.tracking, study),
            params.registration.name_for(params.data.name),
            Data(prepared, lambda size, out: data.prepare(params.data, size, study, raw, out)),
            version,
        )
    return decision.promoted, decision.text


def train_job(params: Params, state: str, gpus: int) -> str:
    """Download, prepare and train in each process of a `torchrun`. Returns the outputs' place."""
    from lesionseg.kubeflow import data
    from lesionseg.kubeflow.training import train_once
    from lesionseg.system.devices import require_gpus

    require_gpus(gpus)
    with open_study(state) as lasting:
        # A node's processes share one folder, so that only the first of them prepares the data.
        folder = Path(tempfile.gettempdir(), f"lesionseg-{_run_name(params, state)}")
        study = Study(folder, lasting.prefix) if lasting.prefix else lasting
    require_lasting_registry(params.tracking, study)
    with exclusive(folder / "prepared-once", wait=True):
        if not (folder / "prepared").exists():
            data.download(params.data, study, folder / "raw")
            data.prepare_here(
                params.data, params.train.size, study, folder / "raw", folder / "prepared"
            )
    trained = train_once(params, study, folder / "prepared")
    return f"{state.rstrip('/')}/{trained.relative_to(study.root).as_posix()}"


def _run_name(params: Params, state: str) -> str:
    """The same for the processes of one launch on one node, whose parent is its `torchrun`."""
    return hash_json([params.model_dump(mode="json"), state, os.getppid()])[:16]
