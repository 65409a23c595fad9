"""Before the steps: note what each depends on that DVC cannot see in a file or a parameter.

That is the installed code, the source's listing, the recipe's image size, and any starting weights.
"""

from pathlib import Path

from lesionseg.config import Params
from lesionseg.data.fetch.sources import listing
from lesionseg.inference.bundle import Bundle
from lesionseg.study import Study
from lesionseg.system.code_hash import code_hash
from lesionseg.system.files import hash_json, staged_folder, write_json


def fingerprint(params: Params, study: Study, parent: Bundle | None, out: Path) -> None:
    notes = fingerprints(params, study, parent)
    with staged_folder(out, [f"{step}.json" for step in notes]) as folder:
        for step, note in notes.items():
            write_json(folder / f"{step}.json", note)


def fingerprints(
    params: Params, study: Study, parent: Bundle | None
) -> dict[str, dict[str, object]]:
    data, network = params.data, params.model.network
    inputs: dict[str, dict[str, object]] = {
        "download": {
            "sources": hash_json([listing(use, study) for use in data.uses]),
            "demo_seed": data.seed if any(use.config.name == "demo" for use in data.uses) else None,
        },
        "prepare": {"size": params.train.size},
        "train": {
            "weights": params.train.weights_identity(network, study),
            "parent": parent and parent.hash,
        },
        "evaluate": {},
        "export": {},
        "register": {},
    }
    for step, values in inputs.items():
        networks = [network.module] if step in ("train", "evaluate", "export") else []
        values["code"] = code_hash(f"lesionseg.steps.{step}", *networks)
    return inputs
