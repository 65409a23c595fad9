"""The Kubeflow pipelines: as compiled, under kfp.local, and their steps against real S3."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import timm
from mlflow import MlflowClient
from ruamel.yaml import YAML
from safetensors.torch import save_file

from lesionseg.config import Params, parse_yaml, validated
from lesionseg.errors import UserError
from lesionseg.kubeflow import one_model
from lesionseg.models.segmenter import build
from lesionseg.study import Study
from tests.support import (
    SMALL_NETWORK,
    TINY,
    files_below,
    read_json,
    run_steps,
    shell,
    write_pair,
    write_pairs,
    write_params,
    zipped,
)

ROOT = Path(__file__).parents[1]
NO_SERVER = "http://127.0.0.1:9"


def test_the_compiled_pipelines_are_current(tmp_path):
    shell(ROOT, sys.executable, "-m", "pipelines", "compile", "--out", tmp_path)
    for name in ("one-model.yaml", "paper-tables.yaml"):
        assert (tmp_path / name).read_text() == (ROOT / "pipelines" / name).read_text()


def test_submit_sends_the_form_and_the_image_and_leaves_caching_alone():
    posted = {}

    class Backend(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"experiment_id": "e", "run_id": "r1"}')

        def do_POST(self):
            posted[self.path] = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        options = ["--host", f"http://127.0.0.1:{server.server_port}", "--image", "ours:1"]
        command = [sys.executable, "-m", "pipelines", "submit", "one-model", *options]
        assert "Started the run r1" in shell(ROOT, *command, "state=s3://b/p", "epochs=3")
        server.shutdown()
    run = posted["/apis/v2beta1/runs"]
    assert run["runtime_config"]["parameters"] == {"state": "s3://b/p", "epochs": 3}
    spec = run["pipeline_spec"]["pipeline_spec"]
    assert {e["container"]["image"] for e in spec["deploymentSpec"]["executors"].values()} == {
        "ours:1"
    }
    assert not spec["root"]["dag"]["tasks"]["register"]["cachingOptions"].get("enableCache")


def test_the_train_jobs_settings_are_valid():
    config, job = YAML(typ="safe").load_all(ROOT / "pipelines/train-job.yaml")
    params = validated(Params, parse_yaml(config["data"]["params.yaml"], "the map"), "the map")
    trainer = job["spec"]["trainer"]
    assert params.train.batch_size >= trainer["numNodes"] * trainer["numProcPerNode"]


@pytest.fixture
def form(tmp_path):
    write_pairs(tmp_path / "photos", 20)
    (tmp_path / "net.py").write_text(SMALL_NETWORK)
    return {
        "data": {"name": "custom", "source": str(tmp_path / "photos")},
        "model": {"name": str(tmp_path / "net.py")},
        "train": TINY | {"learning_rate": 0.03},
    }


def test_the_pipeline_runs_to_a_champion_with_the_metrics_that_dvc_gives(form, tmp_path):
    fields = {"dataset": "custom", "source": tmp_path / "photos", "promote": "true"}
    fields |= {
        "state": tmp_path / "state",
        "overrides": json.dumps(form | {"promote": {"floor": 0}}),
    }
    command = [sys.executable, "-m", "pipelines", "run", "one-model", "--out", tmp_path / "kfp"]
    shell(ROOT, *command, *(f"{key}={value}" for key, value in fields.items()))
    registry = f"sqlite:///{tmp_path}/state/.lesionseg/mlflow.db"
    champion = MlflowClient(registry, registry).get_model_version_by_alias("lesionseg", "champion")
    assert champion.tags["gate"] == "passed"

    study = tmp_path / "study"
    shell(tmp_path, "lesionseg", "init", study)
    settings = YAML(typ="safe").load(study / "params.yaml")
    write_params(study, **{key: value | form.get(key, {}) for key, value in settings.items()})
    shell(study, "dvc", "repro", "evaluate")
    (metrics,) = (tmp_path / "kfp").glob("*/evaluate/evaluated/metrics.json")
    assert read_json(metrics) == read_json(study / "outputs/evaluate/metrics.json")


def test_a_change_reaches_just_the_jobs_that_it_affects(form, tmp_path):
    def changed(overrides=""):
        jobs = one_model.plan(form, overrides, str(tmp_path))
        return {step for step in jobs if jobs[step] != before[step]}

    before = one_model.plan(form, "", str(tmp_path))
    assert changed() == set()
    assert changed("{train: {dice_weight: 2}}") == {"train"}
    assert changed("{evaluate: {threshold: 0.4}}") == {"evaluate"}
    write_pair(tmp_path / "photos", 21)
    assert changed() == {"download"}
    (tmp_path / "net.py").write_text(SMALL_NETWORK + "# changed")
    assert changed() == {"download", "train", "evaluate", "export"}


def test_a_step_refuses_other_code_changed_data_and_a_missing_gpu(form, tmp_path):
    jobs = one_model.plan(form, "", str(tmp_path))
    with pytest.raises(UserError, match="other code"):
        one_model.download(json.dumps(json.loads(jobs["download"]) | {"code": "old"}), tmp_path)
    with pytest.raises(UserError, match="promised 99 GPUs"):
        one_model.train(jobs["train"], 99, tmp_path, tmp_path)
    with pytest.raises(UserError, match="promised 99 GPUs"):
        one_model.evaluate(jobs["evaluate"], 99, tmp_path, tmp_path, tmp_path)
    one_model.download(jobs["download"], tmp_path / "raw")
    write_pair(tmp_path / "photos", 21)
    with pytest.raises(UserError, match="source changed"):
        one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")


def test_state_in_s3_needs_a_server_and_a_bucket(form, s3):
    with pytest.raises(UserError, match="lost with the pod"):
        one_model.plan(form, "", "s3://absent/state")
    with pytest.raises(UserError, match="NoSuchBucket"):
        one_model.plan(form | {"tracking": {"uri": NO_SERVER}}, "", "s3://absent/state")


def test_a_killed_pod_resumes_from_s3_and_a_finished_one_is_not_repeated(form, tmp_path, s3):
    def keys():
        return [item["Key"] for item in s3.list_objects_v2(Bucket="pods").get("Contents", [])]

    s3.create_bucket(Bucket="pods")
    form["train"] |= {"epochs": 8, "min_epoch_size": 200}
    jobs = one_model.plan(form | {"tracking": {"uri": NO_SERVER}}, "", "s3://pods/state")
    one_model.download(jobs["download"], tmp_path / "raw")
    one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")
    assert keys() == ["state/splits/seed-0.json"]

    script = (
        "import sys; from pathlib import Path; from lesionseg.kubeflow import one_model; "
        "one_model.train(sys.argv[1], 0, Path('prepared'), Path('trained'))"
    )
    pod, env = [sys.executable, "-c", script, jobs["train"]], dict(os.environ)
    env["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] = "0"
    with subprocess.Popen(pod, cwd=tmp_path, env=env) as process:
        while not any("checkpoints" in key for key in keys()):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    assert "Resuming after epoch" in shell(tmp_path, *pod, env=env)
    assert not any("checkpoints" in key for key in keys())
    assert "already trained" in shell(tmp_path, *pod, env=env)

    write_params(tmp_path, **form)
    run_steps(tmp_path, "download", "prepare", "train")
    resumed, whole = (tmp_path / f"{f}/weights.safetensors" for f in ("trained", "outputs/train"))
    assert resumed.read_bytes() == whole.read_bytes()


def test_a_download_is_fetched_once_and_reaches_the_next_pod_through_s3(form, tmp_path, s3):
    s3.create_bucket(Bucket="downloads")
    (tmp_path / "photos.zip").write_bytes(zipped(files_below(tmp_path / "photos")))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        form["data"]["source"] = f"http://127.0.0.1:{server.server_port}/photos.zip"
        jobs = one_model.plan(form | {"tracking": {"uri": NO_SERVER}}, "", "s3://downloads")
        one_model.download(jobs["download"], tmp_path / "raw")
        # The same size and date, so only a second download would meet the zeros.
        before = (tmp_path / "photos.zip").stat()
        (tmp_path / "photos.zip").write_bytes(bytes(before.st_size))
        os.utime(tmp_path / "photos.zip", (before.st_atime, before.st_mtime))
        audit = one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")
        server.shutdown()
    assert sum(audit["counts"].values()) == 20


def test_a_pod_with_two_gpus_trains_in_two_processes(form, tmp_path, monkeypatch):
    monkeypatch.setattr("lesionseg.kubeflow.training.require_gpus", lambda count: None)
    jobs = one_model.plan(form, "", str(tmp_path))
    one_model.download(jobs["download"], tmp_path / "raw")
    one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")
    record = one_model.train(jobs["train"], 2, tmp_path / "prepared", tmp_path / "out")
    assert record["hardware"].startswith("2 x ")


def test_pretrained_weights_come_from_s3(tmp_path, s3):
    s3.create_bucket(Bucket="weights")
    params = validated(
        Params,
        {"model": {"name": "ce-net"}, "train": {"pretrained": "s3://weights/a.safetensors"}},
        "",
    )
    for _ in range(2):  # the second upload replaces the first
        state = timm.create_model("resnet34").state_dict()
        save_file(state, tmp_path / "a")
        s3.upload_file(tmp_path / "a", "weights", "a.safetensors")
        weights = params.train.encoder_weights(params.model.network, Study(tmp_path))
        assert build(params.model, weights).network.encoder.conv1.weight.equal(
            state["conv1.weight"]
        )
