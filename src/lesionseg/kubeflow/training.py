"""Training into the state, where a retried pod or a later run finds the result."""

import json
import os
import subprocess
import sys
from pathlib import Path

from lesionseg.config import Params
from lesionseg.errors import UserError
from lesionseg.inference.bundle import Bundle
from lesionseg.steps import train as train_step
from lesionseg.steps.open_model import open_parent
from lesionseg.study import Study
from lesionseg.system.devices import require_gpus
from lesionseg.tracking.client import Connection
from lesionseg.tracking.runs import LiveRun


def train_once(params: Params, study: Study, prepared: Path, gpus: int = 0) -> Path:
    """The folder of this run's outputs. With several GPUs, it trains in a process for each."""
    require_gpus(gpus)
    parent = open_parent(params.train.start_from, study, params.tracking)
    out = _folder(params, study, prepared, parent)
    if gpus > 1:
        _launch(params, study, prepared, gpus)
        return out
    if os.environ.get("RANK", "0") == "0":
        study.mirror.restore(out)
    track = LiveRun(Connection(params.tracking, study)).update
    train_step.train(params.model, params.train, study, prepared, out, parent, track, reuse=True)
    return out


def _folder(params: Params, study: Study, prepared: Path, parent: Bundle | None) -> Path:
    key = train_step.describe(params.model, params.train, study, prepared, parent).key
    return study.root / "trained" / key[:16]


def _launch(params: Params, study: Study, prepared: Path, processes: int) -> None:
    task = [params.model_dump(mode="json", by_alias=True), str(study.root), study.prefix]
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    command = [*torchrun, "--module", __name__, json.dumps(task), str(prepared)]
    if subprocess.run(command, check=False).returncode:
        raise UserError("Training failed. The cause is above.")


if __name__ == "__main__":
    values, root, prefix = json.loads(sys.argv[1])
    train_once(Params.model_validate(values), Study(Path(root), prefix), Path(sys.argv[2]))
