import base64
import io
import re
import sys

import mlflow.pyfunc
import pandas as pd
import pytest
import requests
from mlflow import MlflowClient
from PIL import Image

from lesionseg.api import Model
from lesionseg.inference.bundle import Bundle
from tests.support import lesionseg, read_json, serving, shell, write_params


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
    assert version.tags["data_hash"] == manifest.training.data.hash
    run = client.get_run(version.run_id)
    assert run.info.status == "FINISHED"
    assert run.data.params["train.epochs"] == "2"
    assert run.data.metrics["test.jaccard"] == manifest.metrics["test"]["jaccard"]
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
    command = ["mlflow", "server", "--workers", "1", "--backend-store-uri", "sqlite:///server.db"]
    with serving(tmp_path, *command, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address:
        yield address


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


@pytest.fixture(scope="module")
def registered(finished, tmp_path_factory):
    study = tmp_path_factory.mktemp("registered")
    write_params(study)
    registry = register(finished, study)["registry"]
    return registry, MlflowClient(registry, registry).get_model_version("lesionseg", "1")


def test_a_version_carries_its_card(registered, finished):
    metrics = read_json(finished / "outputs/evaluate/metrics.json")["val"]
    card = registered[1].description
    assert f"{metrics['jaccard']:.4f} ({metrics['ci95']['jaccard']['low']:.3f} to" in card
    assert all(part in card for part in ("custom data", "0 kept", "not a medical device", "MIT"))


WITH_ONLY_ITS_REQUIREMENTS = """
import sys
sys.modules.update(dict.fromkeys(["lesionseg", "torch", "timm", "rich", "onnx", "onnxruntime"]))
import mlflow.pyfunc
model = mlflow.pyfunc.load_model(sys.argv[1])
print(*model.predict(model.input_example).columns, "openvino_telemetry" in sys.modules)
"""


def test_the_model_loads_without_lesionseg_or_torch_and_calls_nobody(registered, tmp_path):
    output = shell(tmp_path, sys.executable, "-c", WITH_ONLY_ITS_REQUIREMENTS, registered[1].source)
    assert output.splitlines()[-1] == "mask area confidence review False"


def test_the_server_gives_the_apis_mask_and_outlives_bad_requests(registered, finished, tmp_path):
    photograph = (finished / "data/photos/images/0.jpg").read_bytes()
    command = ["mlflow", "models", "serve", "--env-manager", "local"]
    command += ["--model-uri", "models:/lesionseg@challenger"]
    with serving(tmp_path, *command, MLFLOW_TRACKING_URI=registered[0]) as address:

        def post(*images):
            body = {"dataframe_records": [{"image": image} for image in images]}
            return requests.post(f"{address}/invocations", json=body, timeout=60)

        good = base64.b64encode(photograph).decode()
        for bad, cause in [(good[:2000], "cut short"), ("AAAA", "not an image"), ("", "empty")]:
            reply = post(good, bad)
            assert reply.status_code == 400
            assert re.search(f"image 2: .*{cause}", reply.json()["message"])
        assert {post(bad).status_code for bad in (None, 7, "not base64!", ["a"])} == {400}
        (answer,) = post(good).json()["predictions"]
        for body in ({"inputs": {"image": [good]}}, {"instances": [{"image": good}]}):
            reply = requests.post(f"{address}/invocations", json=body, timeout=60)
            assert reply.json()["predictions"] == [answer]
    expected = Model(finished / "outputs/export").predict(photograph)
    assert base64.b64decode(answer["mask"]) == expected.png()
    assert (answer["area"], answer["review"]) == (expected.area, expected.review)
