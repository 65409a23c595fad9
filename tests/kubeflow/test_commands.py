"""`lesionseg kubeflow` in a study, and `python -m pipelines` in a checkout."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
import yaml
from kfp.components import load_component_from_file
from mlflow import MlflowClient
from ruamel.yaml import YAML

from lesionseg.config import read_params
from lesionseg.errors import UserError
from lesionseg.kubeflow import one_model
from lesionseg.kubeflow.cluster import DEFAULTS
from lesionseg.kubeflow.form import Form
from lesionseg.kubeflow.training import train_on_nodes
from tests.support import (
    SMALL_NETWORK,
    TINY,
    lesionseg,
    read_json,
    run_steps,
    shell,
    write_pairs,
    write_params,
)

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
EXAMPLE = (
    *("state=s3://lesionseg/state", "mlflow_uri=http://mlflow.mlflow:5000"),
    *("dataset=isic2017", "model=res-cdd-net", "recipe=paper"),
)


def test_the_compiled_files_are_current(tmp_path, capsys):
    """If not, run `python -m pipelines compile --components components`."""
    places = ["--out", tmp_path / "pipelines", "--components", tmp_path / "components"]
    shell(ROOT, sys.executable, "-m", "pipelines", "compile", *places)
    written = [path.relative_to(tmp_path) for path in tmp_path.glob("*/*.yaml")]
    assert len(written) == 10
    for path in written:
        assert (tmp_path / path).read_text() == (ROOT / path).read_text(), path
    assert load_component_from_file(str(ROOT / "components/train.yaml")).name == "train"
    assert DEFAULTS.read_text() == (ROOT / "pipelines/cluster.yaml").read_text()
    for trainer, name in (("2.1", "train-job-2.1.yaml"), ("2.3", "train-job.yaml")):
        lesionseg(tmp_path, "kubeflow", "manifest", "--trainer", trainer, *EXAMPLE)
        assert capsys.readouterr().out == (ROOT / "pipelines" / name).read_text()


@pytest.fixture
def study(tmp_path):
    """With a network of its own, which holds what Kubeflow would take for a placeholder."""
    folder = tmp_path / "study"
    write_pairs(tmp_path / "photos", 20)
    write_params(
        folder,
        data={"name": "custom", "source": tmp_path / "photos"},
        model={"name": "networks/né t.py"},
        train=TINY | {"seed": 3, "pretrained": False, "learning_rate": 1e-5},
    )
    (folder / "networks").mkdir()
    (folder / "networks/né t.py").write_text(SMALL_NETWORK + "# {{$}} é", encoding="utf-8-sig")
    return folder


@pytest.fixture
def submit(study):
    """Submits to a stand-in for the backend, and gives the run that it was sent."""
    posted = {}

    class Backend(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(submit.answer)

        def do_POST(self):
            posted[self.path] = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.do_GET()

    def submit(*arguments):
        host = f"--host=http://127.0.0.1:{server.server_port}"
        lesionseg(study, "kubeflow", "submit", "one-model", host, *arguments)
        return posted["/apis/v2beta1/runs"]

    submit.answer = b'{"experiment_id": "e", "run_id": "r1"}'
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield submit
        server.shutdown()


def form_of(spec, **given):
    fields = spec["root"]["inputDefinitions"]["parameters"]
    defaults = {key: field.get("defaultValue") for key, field in fields.items() if key != "promote"}
    return Form(**defaults | {key: int(defaults[key]) for key in ("epochs", "seed")} | given)


def test_submit_sends_the_form_and_the_image_and_leaves_caching_alone(submit):
    run = submit("--image", "ours:1", "state=s3://b/p", "epochs=3")
    sent = run["runtime_config"]["parameters"]
    assert [sent[key] for key in ("state", "epochs", "seed")] == ["s3://b/p", 3, 3]
    spec = run["pipeline_spec"]["pipeline_spec"]
    images = {each["container"]["image"] for each in spec["deploymentSpec"]["executors"].values()}
    assert images == {"ours:1"}
    assert not spec["root"]["dag"]["tasks"]["register"]["cachingOptions"].get("enableCache")


def test_a_local_path_that_the_form_replaces_is_not_sent(submit, tmp_path):
    assert str(tmp_path) not in json.dumps(submit("state=s3://b/p", "source=s3://b/photos"))


def test_overrides_can_replace_a_test_set_that_is_on_this_machine(submit, study):
    write_params(study, data={"test_on": [{"name": "custom", "source": "../photos"}]})
    with pytest.raises(UserError, match="on this machine"):
        submit("state=s3://b")
    assert submit("state=s3://b", "overrides={data: {test_on: [{name: ph2, source: s3://b}]}}")


def test_a_page_to_sign_in_is_not_taken_for_a_run(submit):
    submit.answer = b"<!DOCTYPE html><p>Sign in</p>"
    with pytest.raises(UserError, match="KFP_TOKEN"):
        submit("state=s3://b")


def test_a_train_job_and_the_form_both_bring_the_studys_settings_and_network_to_a_pod(
    study, tmp_path, monkeypatch, capsys
):
    lesionseg(study, "kubeflow", "manifest", "--trainer=2.1", f"state={tmp_path}")
    config, job = YAML(typ="safe").load_all(capsys.readouterr().out)
    lesionseg(study, "kubeflow", "compile")
    assert (study / "pipelines/cluster.yaml").read_text() == DEFAULTS.read_text()
    spec, _ = YAML(typ="safe").load_all(study / "pipelines/one-model.yaml")
    form = form_of(spec, state=str(tmp_path))
    assert (form.dataset, form.model, form.seed) == ("custom", "networks/né t.py", 3)
    monkeypatch.chdir(study)
    expected = read_params(Path("params.yaml"))

    monkeypatch.chdir(tmp_path)  # as in a pod, the network's file is not here
    (tmp_path / "params.yaml").write_text(config["data"]["params.yaml"])
    arguments = job["spec"]["trainer"]["args"]
    networks = arguments[arguments.index("--networks") + 1]
    assert Path(train_on_nodes(tmp_path / "params.yaml", str(tmp_path), 0, networks)).is_dir()

    jobs = one_model.plan(form)
    assert not any("{{" in job for job in jobs.values())
    one_model.download(jobs["download"], tmp_path / "raw")
    one_model.prepare(jobs["prepare"], tmp_path / "raw", tmp_path / "prepared")
    record = one_model.train(jobs["train"], 0, tmp_path / "prepared", tmp_path / "out")
    assert "already trained" in "".join(capsys.readouterr())
    assert record.train.model_dump(mode="json") == expected.train.model_dump(mode="json")


def test_cluster_yaml_reaches_the_pods_and_the_train_job(submit, study, capsys):
    changes = {"image_pull_secrets": ["ours"], "volumes": {"lab": "/mnt/lab"}}
    changes |= {"node_selector": {"fast": "yes"}, "disk": {"datasets": "2Gi"}}
    (study / "c.yaml").write_text(json.dumps(YAML(typ="safe").load(DEFAULTS) | changes))
    lesionseg(study, "kubeflow", "manifest", "--trainer=2.1", "--cluster=c.yaml", "state=/mnt/lab")
    _, job = yaml.safe_load_all(capsys.readouterr().out)  # in YAML 1.1, as kubectl reads it
    pod = job["spec"]["podTemplateOverrides"][0]["spec"]
    assert pod["nodeSelector"] == {"fast": "yes"} and pod["imagePullSecrets"] == [{"name": "ours"}]
    assert {"name": "lab", "mountPath": "/mnt/lab"} in pod["containers"][0]["volumeMounts"]

    run = submit("--cluster=c.yaml", "state=/mnt/lab")["pipeline_spec"]
    step = run["pipeline_spec"]["deploymentSpec"]["executors"]["exec-download"]["container"]
    assert step["resources"]["accelerator"]["resourceCount"] == str(2 << 30)
    pods = run["platform_spec"]["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
    assert pods["exec-train"]["imagePullSecret"][0]["secretName"] == "ours"


def test_a_network_named_on_the_command_line_goes_too(submit, study, tmp_path):
    (study / "other.py").write_text(SMALL_NETWORK)
    run = submit(f"state={tmp_path}", "model=other.py")
    sent = run["runtime_config"]["parameters"]
    del sent["promote"]
    assert "other.py" in json.loads(one_model.plan(Form(**sent))["train"])["roots"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give state="),
        (["state=bucket/prefix"], "Give state="),
        (["state=s3://b", "source", "s3://b"], "source has no value"),
        (["state=s3://b", "source=../photos", "overrides={a: [{source: s3://b}]}"], "machine"),
        (["state=s3://b", "epoch=3"], "Did you mean 'epochs'"),
        (["state=s3://b", "epochs=many"], "epochs: found 'many'"),
        (["state=s3://b", "overrides=epochs"], "overrides: found 'epochs'"),
        (["state=s3://b", "source=../photos"], "source: .*photos is on this machine"),
        (["state=s3://b", "overrides={train: {start_from: networks}}"], "start_from: .*machine"),
        (["state=s3://b", "model=../study/networks/né t.py"], "outside the study"),
        (["state=s3://b", "--cluster=absent.yaml"], "absent.yaml is missing"),
    ],
)
def test_what_pods_could_not_use_is_refused_before_it_is_sent(submit, arguments, message):
    with pytest.raises(UserError, match=message):
        submit(*arguments)


def test_a_path_that_the_local_runner_would_rewrite_is_refused(tmp_path):
    with pytest.raises(UserError, match="rewrites the word"):
        lesionseg(tmp_path, "kubeflow", "run", "one-model", "state=python3-projects")


def test_a_step_reports_a_mistake_without_a_traceback(tmp_path, capsys):
    with pytest.raises(UserError, match="cause is above"):
        lesionseg(tmp_path, "kubeflow", "run", "one-model", "recipe=quik")
    shown = "".join(capsys.readouterr())
    assert "Did you mean 'quick'" in shown and "Traceback" not in shown


def test_the_starter_is_fine_tuned_over_folds_and_judged_with_the_studys_metrics(tmp_path, capsys):
    write_pairs(tmp_path / "photos", 20, "images/Surname{}.jpg", "masks/Surname{}.png")
    write_params(
        tmp_path,
        data={"name": "custom", "source": "photos", "folds": 2},
        train={"start_from": "starter", "size": [64, 64], "epochs": 1, "min_epoch_size": 16},
        promote={"floor": 0, "min_images": 10},
    )
    lesionseg(tmp_path, "kubeflow", "run", "one-model", "promote=true")
    registry = f"sqlite:///{tmp_path}/.lesionseg/mlflow.db"
    challenger = MlflowClient(registry, registry).get_model_version("lesionseg", "1")
    assert challenger.tags["gate"] in ("passed", "refused")
    assert ("champion" in challenger.aliases) == (challenger.tags["gate"] == "passed")
    (run,) = (tmp_path / "outputs/kubeflow").iterdir()
    record = read_json(run / "train/trained/record.json")
    assert record["parent"] and record["train"]["recipe"] == "fine-tune"
    assert record["data"]["folds"] == 2

    # What Kubeflow displays: the logs, which hold the metrics here, and the pages.
    pages = ("evaluate/overlays", "export/card", "**/decision")
    shown = [*capsys.readouterr(), *(next(run.glob(page)).read_text() for page in pages)]
    assert "val.jaccard" in "".join(shown)
    assert not any("Surname" in text or "data:image" in text for text in shown)

    shell(tmp_path, "git", "init")
    untracked = shell(tmp_path, "git", "status", "--short")
    assert "splits/" in untracked and "trained/" not in untracked
    run_steps(tmp_path, "download", "prepare", "train", "evaluate")
    metrics = read_json(run / "evaluate/evaluated/metrics.json")
    assert metrics == read_json(tmp_path / "outputs/evaluate/metrics.json")
