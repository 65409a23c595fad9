"""Training into the state, where a retried pod or a later run finds the result."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from lesionseg.config import Params, load_params, read_yaml
from lesionseg.errors import UserError
from lesionseg.kubeflow.job import open_study, require_lasting_registry
from lesionseg.steps import pipeline
from lesionseg.steps.train import describe
from lesionseg.study import Study
from lesionseg.system.devices import require_gpus
from lesionseg.system.files import exclusive, hash_json


def train_once(params: Params, study: Study, prepared: Path, gpus: int = 0) -> Path:
    """The folder of this run's outputs. With several GPUs, it trains in a process for each."""
    require_gpus(gpus)
    parent = pipeline.open_parent(params, study)
    key = describe(params.model, params.train, study, prepared, parent).key
    out = study.root / "trained" / key[:16]
    with suppress(FileExistsError):
        out.parent.mkdir()
        # The state may be a study, and these outputs show photographs.
        (out.parent / ".gitignore").write_text("*\n")
    if gpus > 1:
        _launch(params, study, prepared, gpus)
        return out
    if os.environ.get("RANK", "0") == "0":
        study.mirror.restore(out)
    pipeline.train(params, study, prepared, out, reuse=True)
    return out


def train_on_nodes(params_file: Path, state: str, gpus: int, networks: str = "") -> str:
    """Download, prepare and train in each process of a `torchrun`. Returns the outputs' place."""
    from lesionseg.kubeflow import data

    require_gpus(gpus)
    with open_study(state, networks) as lasting:
        params = load_params(read_yaml(params_file), lasting, params_file)
        # A node's processes have one parent. They share a folder, so that one prepares the data.
        name = hash_json([params.model_dump(mode="json"), state, os.getppid()])[:16]
        folder = Path(tempfile.gettempdir(), f"lesionseg-{name}")
        study = Study(folder, lasting.prefix) if lasting.prefix else lasting
        require_lasting_registry(params.tracking, study)
        raw, prepared = folder / "raw", folder / "prepared"
        with exclusive(folder / "prepared-once", wait=True):
            if not (folder / "ready").exists():
                data.download(params.data, study, raw)
                data.prepare_here(params.data, params.train.size, study, raw, prepared)
                (folder / "ready").touch()
        trained = train_once(params, study, prepared)
    return f"{state.rstrip('/')}/{trained.relative_to(study.root).as_posix()}"


def _launch(params: Params, study: Study, prepared: Path, processes: int) -> None:
    task = [params.model_dump(mode="json", by_alias=True), str(study.root), study.prefix]
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    command = [*torchrun, "--module", __name__, json.dumps(task), str(prepared)]
    if subprocess.run(command, check=False).returncode:
        raise UserError("Training failed. The cause is above.")


if __name__ == "__main__":
    values, root, prefix = json.loads(sys.argv[1])
    train_once(Params.model_validate(values), Study(Path(root), prefix), Path(sys.argv[2]))
