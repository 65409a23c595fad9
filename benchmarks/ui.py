"""How soon `lesionseg ui` lists a study's runs, beside `mlflow server` on the same database.

Usage: ui.py [RUNS], which is 50 by default.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import requests
from timing import LESIONSEG

from lesionseg.config import Params
from lesionseg.study import Study
from lesionseg.tracking.client import Connection


def until_listed(study, experiment, count, *command):
    """Seconds until the server has answered what the page of runs asks, and its gigabytes then."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}/ajax-api/2.0/mlflow/runs/search"
    started, runs = time.perf_counter(), None
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen([*command, "--port", str(port)], cwd=study, **quiet)
    while runs is None:
        assert server.poll() is None, f"{command} stopped"
        time.sleep(0.05)
        with suppress(requests.ConnectionError):
            runs = requests.post(address, json={"experiment_ids": [experiment]}).json()["runs"]
    seconds, family = time.perf_counter() - started, [server, *server.children(recursive=True)]
    held = sum(process.memory_info().rss for process in family)
    for process in family:
        process.kill()
    assert len(runs) == min(count, 1000)  # MLflow's page
    return f"{seconds:.1f} s, {held / 1e9:.2f} GB"


def main(study, count):
    (study / "params.yaml").write_text("{}")
    connection = Connection(Params.model_validate({}).tracking, Study(study))
    with connection.client() as client:
        experiment = connection.experiment_id(client)
        for _ in range(count):
            client.log_metric(client.create_run(experiment).info.run_id, "val_jaccard", 0.5)
    plain = [sys.executable, "-m", "mlflow", "server", "--workers", "1"]
    plain += ["--backend-store-uri", connection.uri]
    ours = until_listed(study, experiment, count, *LESIONSEG, "ui", "--no-browser")
    theirs = until_listed(study, experiment, count, *plain)
    print(f"ui, {count} runs: {ours}; mlflow server {theirs}", flush=True)


if __name__ == "__main__":
    os.environ.pop("MLFLOW_TRACKING_URI", None)  # or these runs would go to a real server
    # `ui` turns these off, so its peer does too.
    os.environ.update(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_ENABLE_AI_GATEWAY="false")
    usual = int(sys.argv[1]) if sys.argv[1:] else 50
    for count in (usual, 10 * usual):
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder).resolve(), count)
