"""Before the steps: note all that decides each one's result, apart from its input folders.

That is its settings with the defaults filled in, its code, and what it reads from outside.
"""

from pathlib import Path

from lesionseg.config import Params
from lesionseg.data.fetch.sources import listing
from lesionseg.inference.bundle import Bundle
from lesionseg.steps.pipeline import STEPS, open_parent
from lesionseg.study import Study
from lesionseg.system.code_hash import code_hash
from lesionseg.system.files import hash_json, write_json

Note = dict[str, object]


def fingerprint(params: Params, study: Study, out: Path) -> None:
    """Only hashes, since git holds this file, and short ones, since `dvc exp show` lists them."""
    notes = fingerprints(params, study, open_parent(params, study))
    write_json(out, {name: hash_json(note)[:8] for name, note in notes.items()})


def fingerprints(params: Params, study: Study, parent: Bundle | None) -> dict[str, Note]:
    return {name: note(name, params, study, parent) for name in STEPS}


def note(name: str, params: Params, study: Study, parent: Bundle | None = None) -> Note:
    values = params.model_dump(mode="json", by_alias=True)
    settings = {section: values[section] for section in STEPS[name].sections}
    for setting in STEPS[name].indifferent_to:
        section, _, key = setting.rpartition(".")
        del (settings[section] if section else settings)[key]

    outside: Note = {}
    if name == "download":
        outside = {"sources": hash_json([listing(role, study) for role in params.data.roles])}
    elif name == "prepare":
        outside = {"size": params.train.size}
    elif name == "train":
        # By their content, so that a clone may keep these files elsewhere.
        del settings["train"]["pretrained"], settings["train"]["start_from"]
        weights = params.train.weights_identity(params.model.network, study)
        outside = {"weights": weights, "parent": parent and parent.hash}
    elif name == "register":
        outside = {"registry": hash_json(params.tracking.address or str(study.root))}
    return {"settings": settings, "code": code_hash(*code_roots(name, params)), **outside}


def code_roots(name: str, params: Params) -> list[str]:
    """The step, and whichever datasets or network it looks up by name."""
    chosen = []
    if name in ("download", "prepare"):
        chosen = [f"lesionseg.data.datasets:DATASETS[{r.config.name}]" for r in params.data.roles]
    elif name != "register":
        chosen = [params.model.network.module]
    return [f"lesionseg.steps.{name}", *chosen]
