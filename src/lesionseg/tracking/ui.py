"""Opening MLflow's own pages on a study's runs."""

import os
import socket
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Thread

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
    page = connection.runs_page(experiment, address) or address
    Thread(target=_open_once_up, args=(address, page, browser), daemon=True).start()
    _serve(connection, port)


def _serve(connection: Connection, port: int) -> None:
    """`mlflow server`, in this process because importing MLflow again takes seconds."""
    os.environ.update(
        MLFLOW_BACKEND_STORE_URI=connection.uri,
        MLFLOW_REGISTRY_STORE_URI=connection.uri,
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
    )
    from mlflow.cli import server

    options = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    log = connection.study.state / "mlflow-ui.log"
    try:
        with _errors_into(log):  # they include a traceback for Ctrl-C
            server.main([*options, "--uvicorn-opts", "--log-level warning"], standalone_mode=False)
    except SystemExit:
        raise UserError(f"MLflow's server failed. {log} says why.") from None


@contextmanager
def _errors_into(log: Path) -> Iterator[None]:
    """By descriptor, so that it holds for child processes too."""
    log.parent.mkdir(exist_ok=True)
    with log.open("w") as file, open(os.dup(2), "w") as terminal:
        os.dup2(file.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), 2)


def _open_once_up(address: str, page: str, browser: bool) -> None:
    while not _is_up(address):
        time.sleep(0.2)
    _open(page, browser)


def _is_up(address: str) -> bool:
    with suppress(requests.RequestException), requests.Session() as session:
        session.trust_env = False  # a proxy cannot reach this machine's loopback
        return session.get(f"{address}/health", timeout=5).ok
    return False


def _open(page: str, browser: bool) -> None:
    print(f"The runs are at {page}", flush=True)
    if browser:
        webbrowser.open(page)
