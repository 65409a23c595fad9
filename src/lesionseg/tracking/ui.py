"""Opening MLflow's own pages on a study's runs."""

import os
import socket
import subprocess
import sys
import time
import webbrowser
from contextlib import suppress

import requests

from lesionseg.errors import UserError
from lesionseg.tracking.client import Connection


def show(connection: Connection, port: int, browser: bool) -> None:
    """A server has its own pages. For a database, this serves them until it is interrupted."""
    connection.require_registry()
    with connection.client() as client:
        experiment = connection.experiment_id(client)
    if page := connection.runs_page(experiment):
        return _open(page, browser)
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise UserError(f"Port {port}: {error.strerror}. Choose another with --port.") from None
    address = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--host", "127.0.0.1"]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": connection.uri,  # a command line would show its password
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
    }
    # Its own messages include a traceback for Ctrl-C.
    log = connection.study.state / "mlflow-ui.log"
    log.parent.mkdir(exist_ok=True)
    command += ["--port", str(port), "--uvicorn-opts", "--log-level warning"]
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=environment, stdout=file, stderr=file) as server,
    ):
        try:
            while server.poll() is None and not _is_up(address):
                time.sleep(0.2)
            if server.returncode is not None:
                raise UserError(f"MLflow's server did not start. {log} says why.")
            _open(connection.runs_page(experiment, address) or address, browser)
            with suppress(KeyboardInterrupt):
                server.wait()
        finally:
            server.terminate()


def _is_up(address: str) -> bool:
    with suppress(requests.RequestException), requests.Session() as session:
        session.trust_env = False  # a proxy cannot reach this machine's loopback
        return session.get(f"{address}/health", timeout=5).ok
    return False


def _open(page: str, browser: bool) -> None:
    print(f"The runs are at {page}", flush=True)
    if browser:
        webbrowser.open(page)
