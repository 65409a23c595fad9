"""The steps of the one-model pipeline. Each imports only what it runs."""

import shutil
from pathlib import Path
from typing import Any

from lesionseg.config import Params, load_params
from lesionseg.data.decode.images import Size
from lesionseg.errors import UserError
from lesionseg.kubeflow.form import Form
from lesionseg.kubeflow.job import Job, may_be_shown, open_study, require_lasting_registry
from lesionseg.kubeflow.values import Values
from lesionseg.records import Manifest, TrainingRecord
from lesionseg.steps.fingerprint import code_roots, fingerprints
from lesionseg.steps.pipeline import STEPS, Folders, open_parent
from lesionseg.system.files import hash_json, read_json


class StepJob(Job):
    settings: Values  # only the step's own, so that the others do not disturb its cache
    fingerprint: str = ""
    size: Size = (0, 0)
    weights: str | None = None
    parent: str | None = None
    shows_photographs: bool = False

    @property
    def params(self) -> Params:
        return Params.model_validate(self.settings)


def plan(form: Form) -> dict[str, str]:
    """Check the settings, and write each step's job."""
    with open_study(form.state, form.networks) as study:
        params = load_params(form.values(), study, "the form")
        require_lasting_registry(params.tracking, study)
        study.mirror.restore(study.splits_file(params.data.seed))  # fails now if S3 is amiss
        values = params.model_dump(mode="json", by_alias=True)
        jobs = {}
        for name, note in fingerprints(params, study, open_parent(params, study)).items():
            roots = code_roots(name, params)
            job = StepJob.model_validate(
                {key: note[key] for key in ("size", "weights", "parent") if key in note}
                | {
                    "state": form.state,
                    "networks": form.networks if params.model.name in roots else "",
                    "roots": roots,
                    "settings": note["settings"],
                    "fingerprint": hash_json(note),
                }
            )
            if name == "train":  # its fingerprint leaves out where things are
                job = job.replace(settings={key: values[key] for key in STEPS[name].sections})
            elif name == "evaluate":
                shown = may_be_shown(params.data) or params.tracking.upload_photographs
                job = job.replace(shows_photographs=shown)
            jobs[name] = job.text()
        gate = {key: values[key] for key in ("data", "tracking", "register", "promote")}
        promotion = StepJob(state=form.state, roots=["lesionseg.steps.promote"], settings=gate)
        return jobs | {"promote": promotion.text()}


def folders(**artifacts: Any) -> Folders:
    return Folders(**{name: Path(artifact.path) for name, artifact in artifacts.items()})


def download(text: str, out: Path) -> None:
    from lesionseg.kubeflow import data

    job = StepJob.model_validate_json(text)
    with job.opened() as study:
        data.download(job.params.data, study, out)


def prepare(text: str, raw: Path, out: Path) -> dict[str, Any]:
    """Returns the audit."""
    from lesionseg.kubeflow import data

    job = StepJob.model_validate_json(text)
    with job.opened() as study:
        data.prepare(job.params.data, job.size, study, raw, out)
    return read_json(out / "audit.json")


def train(text: str, gpus: int, prepared: Path, out: Path) -> TrainingRecord:
    from lesionseg.kubeflow.training import train_once

    job = StepJob.model_validate_json(text)
    with job.opened() as study:
        trained = train_once(job.params, study, prepared, gpus)
        record = TrainingRecord.read(trained / "record.json", "train")
        if record.parent != job.parent or record.encoder_weights not in (None, job.weights):
            raise UserError("The starting weights changed during this run. Start it again.")
        shutil.copytree(trained, out, dirs_exist_ok=True)
    return record


def evaluate(text: str, gpus: int, at: Folders) -> tuple[dict[str, Any], str]:
    """Returns the metrics, and a page of overlays."""
    from lesionseg.reporting.page import picture_page
    from lesionseg.system.devices import require_gpus

    require_gpus(gpus)
    page = (
        "<p>These photographs are private or restricted, so they are not shown. They are in the "
        "artifact <code>evaluated</code>. To show them, set tracking.upload_photographs.</p>"
    )
    if _run("evaluate", text, at).shows_photographs:
        page = picture_page(sorted(at.evaluated.glob("overlays/*.jpg")))
    return read_json(at.evaluated / "metrics.json"), page


def export(text: str, at: Folders) -> str:
    """Returns the model card."""
    from lesionseg.reporting.card import model_card

    _run("export", text, at)
    return model_card(Manifest.read(at.exported / "bundle.json", "export"))


def register(text: str, at: Folders) -> int:
    """Returns the version."""
    _run("register", text, at)
    return read_json(at.registered / "receipt.json")["version"]


def _run(step: str, text: str, at: Folders) -> StepJob:
    job = StepJob.model_validate_json(text)
    with job.opened() as study:
        STEPS[step].run(job.params, study, at)
    return job


def promote(text: str, version: int, raw: Path, prepared: Path) -> tuple[bool, str]:
    """Whether the version is now the champion, and why."""
    from lesionseg.kubeflow import data
    from lesionseg.steps.promote import Data, promote
    from lesionseg.tracking.client import Connection

    job = StepJob.model_validate_json(text)
    with job.opened() as study:
        params = job.params
        decision = promote(
            params.promote,
            Connection(params.tracking, study),
            params.registration.name_for(params.data.name),
            Data(prepared, lambda size, out: data.prepare(params.data, size, study, raw, out)),
            version,
        )
    return decision.promoted, decision.text
