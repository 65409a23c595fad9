"""The steps as the stages of a study's dvc.yaml.

DVC deletes a cached output with all that is in it, before a run and at a checkout. So whatever it
caches is a single file. What is private is neither cached nor deleted, and git ignores it.
"""

from pathlib import Path
from typing import Any

from lesionseg.steps.pipeline import STEPS, Folders, Step

FINGERPRINTS = Path("outputs/fingerprints.json")

_LEFT_ALONE = {"cache": False, "persist": True}
_METRICS = "summary.json"
# Private plots belong to their stage: `dvc exp save` commits the top-level ones, ignored or not.
_PLOTS: dict[str, dict[str, str]] = {
    "history.csv": {"x": "epoch", "y": "train_loss", "title": "Loss"},
    "per_image.csv": {"template": "scatter", "x": "lesion_fraction", "y": "jaccard"},
    "overlays": {},
}


def pipeline() -> dict[str, Any]:
    fingerprint = {
        "desc": "Check params.yaml, and note each step's settings, code and sources.",
        "cmd": "lesionseg fingerprint",
        "always_changed": True,
        "deps": ["params.yaml"],
        "outs": [{FINGERPRINTS.as_posix(): dict(_LEFT_ALONE)}],
    }
    stages = {name: _stage(name, step) for name, step in STEPS.items()}
    history = (Folders.trained / "history.csv").as_posix()
    return {
        "stages": {"fingerprint": fingerprint, **stages},
        "plots": [{"Jaccard": {"x": "epoch", "y": {history: ["train_jaccard", "val_jaccard"]}}}],
    }


def _stage(name: str, step: Step) -> dict[str, Any]:
    stage: dict[str, Any] = {
        "desc": step.summary,
        "cmd": f"lesionseg {name}",
        "deps": list(step.reads) or [getattr(Folders, each).as_posix() for each in step.inputs],
        "params": [{FINGERPRINTS.as_posix(): [name]}],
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
