"""The steps as the stages of a study's dvc.yaml.

DVC deletes a cached output with all that is in it, before a run and at a checkout. So whatever it
caches is a single file. What is private is neither cached nor deleted, and git ignores it.
"""

from pathlib import Path
from typing import Any

from lesionseg.steps.pipeline import STEPS, Folders, Step
from lesionseg.system.files import hash_file, hash_json, write_json

FINGERPRINTS = Path("outputs/fingerprints.json")
# `dvc exp show` gives a dependency 39 characters and a parameter 11, so steps hand on short hashes
# as parameters. `train` and `export` cannot: an uncached output would turn their run cache off.
HASHES = {name: f"outputs/{name}.hashes.json" for name, step in STEPS.items() if step.hashes}

_LEFT_ALONE = {"cache": False, "persist": True}
_METRICS = "summary.json"
# Private plots belong to their stage: `dvc exp save` commits the top-level ones, ignored or not.
_PLOTS: dict[str, dict[str, str]] = {
    "history.csv": {"x": "epoch", "y": "train_loss", "title": "Loss"},
    "per_image.csv": {"template": "scatter", "x": "lesion_fraction", "y": "jaccard"},
    "overlays": {},
}


def write_hashes(at: Folders, step: Step) -> None:
    """Of what this step wrote, and of what it read: git may have brought back other hashes."""
    for name, file in HASHES.items():
        out, hashes = getattr(at, folder := STEPS[name].out), {}
        if folder in (step.out, *step.inputs) and out == getattr(Folders, folder):
            for key, patterns in STEPS[name].hashes.items():
                files = sorted(found for pattern in patterns for found in out.glob(pattern))
                hashes[key] = hash_json([hash_file(found) for found in files])[:8]
            write_json(Path(file), hashes)


def pipeline() -> dict[str, Any]:
    fingerprint = {
        "desc": "Check params.yaml, and note each step's settings, code and sources.",
        "cmd": "lesionseg fingerprint",
        "always_changed": True,
        "outs": [{FINGERPRINTS.as_posix(): dict(_LEFT_ALONE)}],
    }
    stages = {name: _stage(name, step) for name, step in STEPS.items()}
    history = (Folders.trained / "history.csv").as_posix()
    return {
        "stages": {"fingerprint": fingerprint, **stages},
        "plots": [{"Jaccard": {"x": "epoch", "y": {history: ["train_jaccard", "val_jaccard"]}}}],
    }


def _stage(name: str, step: Step) -> dict[str, Any]:
    handed = {file: [k for k in step.reads if k in STEPS[by].hashes] for by, file in HASHES.items()}
    stage: dict[str, Any] = {
        "desc": step.summary,
        "cmd": f"lesionseg {name}",
        "deps": [path for path in step.reads if "/" in path],
        "params": [
            {FINGERPRINTS.as_posix(): [name]},
            *({file: keys} for file, keys in handed.items() if keys),
        ],
        "outs": [{HASHES[name]: dict(_LEFT_ALONE)}] if step.hashes else [],
    }
    # DVC's run cache spares a training that it has seen before, but only if it may clear the stage.
    for_git = {"cache": False} if step.for_remote else _LEFT_ALONE
    outputs: dict[str, dict[str, bool]] = {
        **{file: {} for file in step.for_remote},
        **dict.fromkeys(step.for_git, for_git),
        **dict.fromkeys(step.private, _LEFT_ALONE),
    }
    for file, storage in outputs.items():
        kind = "plots" if file in _PLOTS else "metrics" if file == _METRICS else "outs"
        path, options = (getattr(Folders, step.out) / file).as_posix(), _PLOTS.get(file, {})
        stage.setdefault(kind, []).append({path: storage | options} if storage else path)
    return {key: value for key, value in stage.items() if value}
