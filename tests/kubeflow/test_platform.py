"""The committed YAML and the image, against what Kubeflow's distributions carry."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from lesionseg.config import Params, parse_yaml, validated

ROOT = Path(__file__).parents[2]

# As the backend and its driver parse a pipeline: an unknown field is an error.
PARSE_PIPELINES = """
import importlib, json, runpy, sys
from google.protobuf.json_format import ParseDict
open("kfp/__init__.py", "w").close()  # so that it hides the installed kfp
spec = vars(importlib.import_module("kfp.pipeline_spec.pipeline_spec_pb2"))
pods = runpy.run_path("kfp/kubernetes/kubernetes_executor_config_pb2.py")
for pipeline, platform in json.load(sys.stdin):
    ParseDict(pipeline, spec["PipelineSpec"]())
    ParseDict(pipeline["deploymentSpec"], spec["PipelineDeploymentConfig"]())
    ParseDict(platform, spec["PlatformSpec"]())
    for pod in platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"].values():
        ParseDict(pod, pods["KubernetesExecutorConfig"]())
"""
# Trainer's API package is generated from the same source as its CRD, and drops unknown fields.
PARSE_JOBS = """
import json, sys
from kubeflow_trainer_api.models import TrainerV1alpha1TrainJob as TrainJob
print(json.dumps([TrainJob.from_dict(job).to_dict() for job in json.load(sys.stdin)]))
"""
JOBS = {"2.1": "train-job-2.1.yaml", "2.3": "train-job.yaml"}


def documents(name):
    return list(YAML(typ="safe").load_all(ROOT / "pipelines" / name))


@pytest.fixture
def with_release(pytestconfig):
    """Runs a script beside another release's packages, which are downloaded once."""

    def run(packages, script, values):
        folder = pytestconfig.cache.mkdir("releases") / "+".join(packages)
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile"]
        if not folder.exists():
            done = subprocess.run([*install, "--target", folder, *packages], capture_output=True)
            if done.returncode:
                pytest.skip(f"pip could not download {packages}")
        command = [sys.executable, "-c", script]
        return subprocess.run(
            command, cwd=folder, input=json.dumps(values), text=True, capture_output=True
        )

    return run


def test_pipelines_2_15_parses_the_pipelines_strictly(with_release):
    release = ["kfp-pipeline-spec==2.15.0", "kfp-kubernetes==2.15.0"]
    pipelines = [documents("one-model.yaml"), documents("paper-tables.yaml")]
    done = with_release(release, PARSE_PIPELINES, pipelines)
    assert done.returncode == 0, done.stderr

    pipelines[0][0]["root"]["dag"]["tasks"]["train"]["retryPolicy"]["policy"] = "POLICY_ALWAYS"
    assert 'no field named "policy"' in with_release(release, PARSE_PIPELINES, pipelines).stderr


@pytest.mark.parametrize(
    ("name", "uncached", "with_datasets"),
    [
        ("one-model", {"plan", "register", "promote"}, {"download", "prepare", "promote"}),
        ("paper-tables", {"plan"}, {"prepare"}),
    ],
)
def test_what_the_pipelines_ask_of_the_cluster(name, uncached, with_datasets):
    spec, platform = documents(f"{name}.yaml")
    pods = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
    assert all(pod["secretAsEnv"] and pod["emptyDirMounts"] for pod in pods.values())
    for executor, details in spec["deploymentSpec"]["executors"].items():
        step, needs = executor.split("-")[1], details["container"]["resources"]
        resource, amount = (needs["accelerator"][key] for key in ("resourceType", "resourceCount"))
        assert needs["resourceMemoryLimit"]
        if step in ("train", "evaluate"):
            assert (resource, amount) == ("nvidia.com/gpu", "1")
        else:
            assert resource == "ephemeral-storage"
            assert (int(amount) > 13e9) == (step in with_datasets), executor

    groups = [spec["root"], *(part for part in spec["components"].values() if "dag" in part)]
    tasks = {
        name: task
        for group in groups
        for name, task in group["dag"]["tasks"].items()
        if f"exec-{name}" in pods
    }
    assert {name for name, task in tasks.items() if not task["cachingOptions"]} == uncached
    assert all(task["retryPolicy"]["maxRetryCount"] for task in tasks.values())


@pytest.mark.parametrize("release", JOBS)
def test_each_trainer_knows_every_field_of_its_own_job(with_release, release):
    jobs = {each: documents(name)[1] for each, name in JOBS.items()}
    done = with_release([f"kubeflow-trainer-api=={release}.0"], PARSE_JOBS, list(jobs.values()))
    assert done.returncode == 0, done.stderr
    parsed = dict(zip(jobs, json.loads(done.stdout), strict=True))
    assert [each for each in jobs if parsed[each] == jobs[each]] == [release]


@pytest.mark.parametrize("name", JOBS.values())
def test_a_train_job_keeps_istio_out_asks_for_disk_and_has_valid_settings(name):
    config, job = documents(name)
    spec, trainer = job["spec"], job["spec"]["trainer"]
    if "runtimePatches" in spec:
        runtime = spec["runtimePatches"][0]["trainingRuntimeSpec"]["template"]["spec"]
        pod = runtime["replicatedJobs"][0]["template"]["spec"]["template"]
    else:
        (pod,) = spec["podTemplateOverrides"]
    assert pod["metadata"]["labels"] == {"sidecar.istio.io/inject": "false"}
    assert trainer["resourcesPerNode"]["requests"]["ephemeral-storage"] == "30Gi"
    params = validated(Params, parse_yaml(config["data"]["params.yaml"], name), name)
    assert params.train.batch_size >= trainer["numNodes"] * trainer["numProcPerNode"]


def test_the_image_looks_for_the_driver_where_gke_mounts_it_and_can_compile():
    stage = (ROOT / "docker/Dockerfile").read_text().partition(" AS train\n")[2]
    lines = stage.replace("\\\n", " ").splitlines()
    settings = [word for line in lines if line.startswith("ENV ") for word in shlex.split(line)[1:]]
    environment = dict(setting.split("=", 1) for setting in settings)
    assert "/usr/local/nvidia/lib64" in environment["LD_LIBRARY_PATH"].split(":")
    installed = " ".join(re.findall(r"apt-get install ([^;\\]*)", stage)).split()
    assert {"gcc", "g++", "python3-dev"} <= set(installed)
