import contextlib
import io
import os
import signal
import socket
import subprocess
import time

import mlflow.pyfunc
import pandas as pd
import pytest
import requests
from mlflow import MlflowClient
from PIL import Image

from lesionseg.inference.bundle import Bundle
from tests.support import lesionseg, read_json, write_params


def register(finished, study):
    outputs = finished / "outputs"
    lesionseg(
        study,
        "register",
        "--exported",
        outputs / "export",
        "--trained",
        outputs / "train",
        "--evaluated",
        outputs / "evaluate",
    )
    return read_json(study / "outputs/register/receipt.json")


def test_a_version_and_its_run_are_rebuilt_from_the_outputs_once(finished, tmp_path):
    write_params(tmp_path)
    receipt = register(finished, tmp_path)
    assert register(finished, tmp_path) == receipt

    client = MlflowClient(receipt["registry"], receipt["registry"])
    (version,) = client.search_model_versions()
    assert client.get_model_version_by_alias("lesionseg", "challenger").version == version.version
    manifest = Bundle.open(finished / "outputs/export").manifest
    assert version.tags["data_hash"] == manifest["training"]["data"]["hash"]
    run = client.get_run(version.run_id)
    assert run.info.status == "FINISHED"
    assert run.data.params["train.epochs"] == "2"
    assert run.data.metrics["test.jaccard"] == manifest["metrics"]["test"]["jaccard"]
    assert [point.step for point in client.get_metric_history(version.run_id, "val_jaccard")] == [
        1,
        2,
    ]
    assert len(client.list_artifacts(version.run_id, "overlays")) == 5

    photograph = finished / "data/photos/images/0.jpg"
    lesionseg(tmp_path, "predict", "models:/lesionseg@challenger", photograph, "--out", "masks")
    served = mlflow.pyfunc.load_model(version.source).predict(
        pd.DataFrame({"image": [photograph.read_bytes()]})
    )
    assert served["mask"][0] == (tmp_path / "masks/0_segmentation.png").read_bytes()
    assert Image.open(io.BytesIO(served["mask"][0])).size == Image.open(photograph).size


def test_training_reports_as_it_goes(finished):
    client = MlflowClient(f"sqlite:///{finished}/.lesionseg/mlflow.db")
    (run,) = client.search_runs([client.get_experiment_by_name("lesionseg").experiment_id])
    assert run.info.status == "FINISHED"
    assert len(client.get_metric_history(run.info.run_id, "train_loss")) == 2
    assert [file.path for file in client.list_artifacts(run.info.run_id, "overlays")] == [
        "overlays/validation.jpg"
    ]


@pytest.fixture
def server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        "mlflow",
        "server",
        "--port",
        str(port),
        "--workers",
        "1",
        "--backend-store-uri",
        "sqlite:///server.db",
    ]
    quiet = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(command, cwd=tmp_path, env=quiet, start_new_session=True) as process:
        try:
            for _ in range(600):
                with contextlib.suppress(requests.ConnectionError):
                    if requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok:
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def test_a_labs_photographs_reach_a_server_only_when_asked(finished, tmp_path, server):
    write_params(tmp_path, tracking={"uri": server})
    register(finished, tmp_path)
    assert not list(tmp_path.glob("mlartifacts/**/*.jpg"))
    lesionseg(
        tmp_path,
        "predict",
        "models:/lesionseg/1",
        finished / "data/photos/images/0.jpg",
        "--out",
        "masks",
    )
    assert (tmp_path / "masks/0_segmentation.png").exists()

    write_params(tmp_path, tracking={"uri": server, "upload_photographs": True})
    register(finished, tmp_path)
    assert len(list(tmp_path.glob("mlartifacts/**/*.jpg"))) == 5
