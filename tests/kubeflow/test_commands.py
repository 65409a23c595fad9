"""`lesionseg kubeflow` in a study, and `python -m pipelines` in a checkout."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest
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
            self.wfile.write(b'{"experiment_id": "e", "run_id": "r1"}')

        def do_POST(self):
            posted[self.path] = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.do_GET()

    def submit(*arguments):
        host = f"--host=http://127.0.0.1:{server.server_port}"
        lesionseg(study, "kubeflow", "submit", "one-model", host, *arguments)
        return posted["/apis/v2beta1/runs"]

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
    assert run["runtime_config"]["parameters"] == {"state": "s3://b/p", "epochs": 3}
    spec = run["pipeline_spec"]["pipeline_spec"]
    images = {each["container"]["image"] for each in spec["deploymentSpec"]["executors"].values()}
    assert images == {"ours:1"}
    assert not spec["root"]["dag"]["tasks"]["register"]["cachingOptions"].get("enableCache")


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


def test_a_network_named_on_the_command_line_goes_too(submit, study, tmp_path):
    (study / "other.py").write_text(SMALL_NETWORK)
    run = submit(f"state={tmp_path}", "model=other.py")
    form = form_of(run["pipeline_spec"]["pipeline_spec"], **run["runtime_config"]["parameters"])
    assert "other.py" in json.loads(one_model.plan(form)["train"])["roots"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give state="),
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


def test_the_starter_is_fine_tuned_over_folds_to_a_champion_with_the_studys_metrics(tmp_path):
    write_pairs(tmp_path / "photos", 20)
    write_params(
        tmp_path,
        data={"name": "custom", "source": "photos", "folds": 2},
        train={"start_from": "starter", "size": [64, 64], "epochs": 1, "min_epoch_size": 16},
        promote={"floor": 0, "min_images": 10},
    )
    lesionseg(tmp_path, "kubeflow", "run", "one-model", "promote=true")
    registry = f"sqlite:///{tmp_path}/.lesionseg/kubeflow/.lesionseg/mlflow.db"
    champion = MlflowClient(registry, registry).get_model_version_by_alias("lesionseg", "champion")
    assert champion.tags["gate"] == "passed"
    (run,) = (tmp_path / "outputs/kubeflow").iterdir()
    record = read_json(run / "train/trained/record.json")
    assert record["parent"] and record["train"]["recipe"] == "fine-tune"
    assert record["data"]["folds"] == 2
    assert "<img" not in (run / "evaluate/overlays").read_text()

    run_steps(tmp_path, "download", "prepare", "train", "evaluate")
    metrics = read_json(run / "evaluate/evaluated/metrics.json")
    assert metrics == read_json(tmp_path / "outputs/evaluate/metrics.json")
