"""The one-model pipeline's steps as pods run them, against real S3."""

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import pytest
import timm
from safetensors.torch import save
from torch.distributed.run import get_args_parser

import lesionseg
from lesionseg.config import Params, parse_yaml, validated
from lesionseg.errors import UserError
from lesionseg.kubeflow import one_model, training
from lesionseg.kubeflow.form import Form
from lesionseg.kubeflow.values import merged
from lesionseg.models.segmenter import build
from lesionseg.steps.pipeline import Folders
from lesionseg.study import Study
from tests.support import (
    SMALL_NETWORK,
    TINY,
    files_below,
    run_steps,
    shell,
    write_pair,
    write_pairs,
    write_params,
    zipped,
)

pytestmark = pytest.mark.slow

NO_SERVER = "http://127.0.0.1:9"


@pytest.fixture
def form(tmp_path):
    write_pairs(tmp_path / "photos", 20)
    (tmp_path / "net.py").write_text(SMALL_NETWORK)
    return {
        "data": {"name": "custom", "source": str(tmp_path / "photos"), "folds": 0},
        "model": {"name": str(tmp_path / "net.py")},
        "train": TINY | {"learning_rate": 0.03},
    }


def plan(values, state, overrides="{}"):
    values = merged(values, parse_yaml(overrides, "the test"))
    return one_model.plan(Form(state=str(state), overrides=json.dumps(values)))


def test_a_change_reaches_just_the_jobs_that_it_affects(form, tmp_path):
    def changed(overrides=""):
        jobs = plan(form, tmp_path, overrides)
        return {step for step in jobs if jobs[step] != before[step]}

    before = plan(form, tmp_path)
    assert changed() == set()
    assert changed("{train: {dice_weight: 2}}") == {"train"}
    assert changed("{evaluate: {threshold: 0.4}}") == {"evaluate"}
    assert changed("{data: {folds: 3}}") == {"prepare", "promote"}
    assert changed("{train: {size: [96, 96]}}") == {"prepare", "train"}
    (tmp_path / "net.py").write_text(SMALL_NETWORK + "# only a comment")
    assert changed() == set()
    write_pair(tmp_path / "photos", 21)
    assert changed() == {"download"}
    (tmp_path / "net.py").write_text(SMALL_NETWORK.replace("ReLU", "GELU"))
    assert changed() == {"download", "train", "evaluate", "export"}


def test_a_change_of_code_reaches_just_the_jobs_that_run_it(form, tmp_path):
    def jobs():
        script = (
            "import json, sys; from lesionseg.kubeflow.form import Form; "
            "from lesionseg.kubeflow.one_model import plan; "
            "print(json.dumps(plan(Form(sys.argv[1], overrides=sys.argv[2]))))"
        )
        command = [sys.executable, "-c", script, tmp_path, json.dumps(form)]
        return json.loads(shell(tmp_path, *command).splitlines()[-1])

    package = Path(lesionseg.__file__).parent
    shutil.copytree(package, tmp_path / "lesionseg", ignore=shutil.ignore_patterns("starter"))
    losses = tmp_path / "lesionseg/training/losses.py"
    losses.write_text(losses.read_text() + "\nprint(end='')\n")
    with (tmp_path / "lesionseg/cli/kubeflow.py").open("a") as unrelated:
        unrelated.write("print(end='')\n")
    before, after = plan(form, tmp_path), jobs()
    assert {step for step in before if before[step] != after[step]} == {"train"}


def test_a_step_refuses_other_code_changed_data_and_a_missing_gpu(form, tmp_path):
    jobs = plan(form, tmp_path)
    with pytest.raises(UserError, match="other code"):
        one_model.download(json.dumps(json.loads(jobs["download"]) | {"code": "old"}), tmp_path)
    with pytest.raises(UserError, match="promised 99 GPUs"):
        one_model.train(jobs["train"], 99, tmp_path, tmp_path)
    with pytest.raises(UserError, match="promised 99 GPUs"):
        one_model.evaluate(jobs["evaluate"], 99, Folders())
    one_model.download(jobs["download"], tmp_path / "raw")
    write_pair(tmp_path / "photos", 21)
    with pytest.raises(UserError, match="source changed"):
        one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")


def test_state_in_s3_needs_a_server_and_a_bucket(form, s3):
    with pytest.raises(UserError, match="lost with the pod"):
        plan(form, "s3://absent/state")
    with pytest.raises(UserError, match="NoSuchBucket"):
        plan(form | {"tracking": {"uri": NO_SERVER}}, "s3://absent/state")


def test_a_killed_pod_resumes_from_s3_and_a_finished_one_is_not_repeated(
    form, tmp_path, s3, monkeypatch, capsys
):
    def keys():
        return [item["Key"] for item in s3.list_objects_v2(Bucket="pods").get("Contents", [])]

    def next_pod():
        one_model.train(jobs["train"], 0, tmp_path / "prepared", tmp_path / "trained")
        return "".join(capsys.readouterr())

    s3.create_bucket(Bucket="pods")
    form["train"] |= {"epochs": 8, "min_epoch_size": 100}
    jobs = plan(form | {"tracking": {"uri": NO_SERVER}}, "s3://pods/state")
    one_model.download(jobs["download"], tmp_path / "raw")
    one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")
    assert "state/splits/seed-0.json" in keys()

    script = (
        "import sys; from pathlib import Path; from lesionseg.kubeflow import one_model; "
        "one_model.train(sys.argv[1], 0, Path('prepared'), Path('trained'))"
    )
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    pod = [sys.executable, "-u", "-c", script, jobs["train"]]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(pod, cwd=tmp_path, **output) as process:
        assert any(line.startswith("Training") for line in process.stdout)
        while not any("checkpoints" in key for key in keys()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    assert "Resuming after epoch" in next_pod()
    assert not any("checkpoints" in key for key in keys())
    assert "already trained" in next_pod()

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
        jobs = plan(form | {"tracking": {"uri": NO_SERVER}}, "s3://downloads")
        one_model.download(jobs["download"], tmp_path / "raw")
        # The same size and date, so only a second download would meet the zeros.
        before = (tmp_path / "photos.zip").stat()
        (tmp_path / "photos.zip").write_bytes(bytes(before.st_size))
        os.utime(tmp_path / "photos.zip", (before.st_atime, before.st_mtime))
        audit = one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")
        server.shutdown()
    assert sum(audit["counts"].values()) == 20


def test_private_names_go_to_the_state_and_not_to_a_pods_log(
    form, tmp_path, s3, monkeypatch, capsys
):
    def prepare(folder):
        jobs = plan(form | {"tracking": {"uri": NO_SERVER}}, "s3://logs")
        one_model.download(jobs["download"], folder / "raw")
        one_model.prepare(jobs["prepare"], folder / "raw", folder / "prepared")

    def kept():
        return s3.get_object(Bucket="logs", Key=".lesionseg/data.log")["Body"].read().decode()

    s3.create_bucket(Bucket="logs")
    prepare(tmp_path / "first")
    assert "0.jpg" in kept() and "0.jpg" not in "".join(capsys.readouterr())

    write_pair(tmp_path / "photos", 21, "images/Surname.jpg", "masks/Surname.png")
    (tmp_path / "photos/images/Surname.jpg").write_text("damaged")
    with pytest.raises(UserError, match="Surname"):  # on the user's own machine
        prepare(tmp_path / "second")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    with pytest.raises(UserError, match=r"listed in s3://logs/\.lesionseg/data\.log$") as caught:
        prepare(tmp_path / "third")
    assert "Surname" in kept() and "Surname" not in str(caught.value)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
def test_a_pod_with_two_gpus_asks_torchrun_for_two_processes(form, tmp_path, monkeypatch):
    """One of them runs here. tests/training/test_ddp.py trains into a state under real torchrun."""

    def torchrun(command, check):
        options = get_args_parser().parse_args(command[3:])
        assert (options.nproc_per_node, options.module) == ("2", True)
        monkeypatch.setattr(sys, "argv", ["", *options.training_script_args])
        started.append(runpy.run_module(options.training_script, run_name="__main__"))
        return subprocess.CompletedProcess(command, 0)

    started = []
    monkeypatch.setattr(training, "require_gpus", lambda count: None)
    monkeypatch.setattr(training, "subprocess", SimpleNamespace(run=torchrun))
    jobs = plan(form, tmp_path)
    one_model.download(jobs["download"], tmp_path / "raw")
    one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")
    record = one_model.train(jobs["train"], 2, tmp_path / "prepared", tmp_path / "out")
    assert started and record.train.learning_rate == 0.03


@pytest.mark.parametrize(
    ("overrides", "shown"),
    [
        ("{}", False),
        ("{tracking: {upload_photographs: true}}", True),
        ("{data: {name: demo, source: null}}", True),
        ("{data: {name: demo, source: null, test_on: [{name: ph2, source: photos}]}}", False),
    ],
)
def test_private_photographs_are_shown_only_if_asked(form, finished, tmp_path, overrides, shown):
    job = plan(form, tmp_path, overrides)["evaluate"]
    assert one_model.StepJob.model_validate_json(job).shows_photographs == shown
    if "demo" not in overrides:
        at = Folders(
            prepared=finished / "data/prepared",
            trained=finished / "outputs/train",
            evaluated=tmp_path / "evaluated",
        )
        assert ("data:image/jpeg" in one_model.evaluate(job, 0, at)[1]) == shown


def test_pretrained_weights_come_from_s3(tmp_path, s3):
    s3.create_bucket(Bucket="weights")
    params = validated(
        Params,
        {"model": {"name": "ce-net"}, "train": {"pretrained": "s3://weights/a.safetensors"}},
        "",
    )
    s3.put_object(Bucket="weights", Key="a.safetensors", Body=b"since replaced")
    params.train.encoder_weights(params.model.network, Study(tmp_path))
    state = timm.create_model("resnet34").state_dict()
    s3.put_object(Bucket="weights", Key="a.safetensors", Body=save(state))
    weights = params.train.encoder_weights(params.model.network, Study(tmp_path))
    assert build(params.model, weights).network.encoder.conv1.weight.equal(state["conv1.weight"])
