import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
import requests

from lesionseg.api import Model
from lesionseg.inference.bundle import Bundle
from lesionseg.reporting.card import model_card
from lesionseg.study import Study
from lesionseg.system.files import read_csv, write_csv
from lesionseg.tracking.client import Connection
from lesionseg.tracking.config import TrackingConfig
from lesionseg.tracking.runs import LiveRun
from tests.support import free_port, lesionseg, read_json, serving, write_params
from tests.tracking.support import client_of, register, variant


@pytest.fixture(scope="module")
def bundle(finished):
    return Bundle.open(finished / "outputs/export")


@pytest.fixture
def study(tmp_path, finished):
    """Its store starts as a copy of an empty one, since making one takes seconds."""
    write_params(tmp_path)
    empty = finished.parent / "empty.db"
    if not empty.exists():
        with Connection(TrackingConfig(uri=f"sqlite:///{empty}"), Study(tmp_path)).client():
            pass
    (tmp_path / ".lesionseg").mkdir(exist_ok=True)
    shutil.copy(empty, tmp_path / ".lesionseg/mlflow.db")
    return tmp_path


def test_a_version_and_its_run_are_rebuilt_from_the_outputs_once(bundle, study):
    (study / "outputs/evaluate").mkdir(parents=True)
    (study / "outputs/evaluate/record.json").write_text('{"from": "an earlier release"}')
    receipt = register(study, bundle.folder)
    assert register(study, bundle.folder) == receipt
    assert receipt["registry"] == "sqlite:///.lesionseg/mlflow.db"

    client, manifest = client_of(study), bundle.manifest
    (version,) = client.search_model_versions()
    assert client.get_model_version_by_alias("lesionseg", "challenger").version == version.version
    assert version.tags["data_hash"] == manifest.training.data.hash
    assert version.tags["val_jaccard"] == f"{manifest.metrics['val']['jaccard']:.4f}"
    assert version.description == model_card(manifest)
    run = client.get_run(version.run_id)
    assert run.info.status == "FINISHED"
    assert run.data.params["train.epochs"] == "2"
    assert run.data.metrics["test.jaccard"] == manifest.metrics["test"]["jaccard"]
    curve = client.get_metric_history(version.run_id, "val_jaccard")
    assert [point.step for point in curve] == [1, 2]


def test_a_receipt_never_gives_the_path_of_a_database_elsewhere(tmp_path):
    elsewhere = TrackingConfig(uri=f"sqlite:///{tmp_path}/Surname/mlflow.db")
    assert "Surname" not in Connection(elsewhere, Study(tmp_path / "study")).portable_address


def test_training_reports_as_it_goes_and_keeps_a_labs_photographs_back(finished):
    client = client_of(finished)
    (run,) = client.search_runs([client.get_experiment_by_name("lesionseg").experiment_id])
    assert run.info.status == "FINISHED"
    assert len(client.get_metric_history(run.info.run_id, "train_loss")) == 2
    assert not client.list_artifacts(run.info.run_id)


def test_each_version_shows_its_own_scores_under_a_name_of_its_own(bundle, study):
    training, metrics = bundle.manifest.training, bundle.manifest.metrics
    live = LiveRun(Connection(TrackingConfig(), Study(study)))
    live.update(training, "FINISHED")
    register(study, bundle.folder)
    for score, change in ((0.25, {"threshold": 0.3}), (0.125, {"flips": True})):
        scores = metrics | {"val": metrics["val"] | {"jaccard": score}}
        register(study, variant(bundle, study / str(score), metrics=scores, **change).folder)
    live.update(training.replace(key="ablated", train=training.train.replace(dice_weight=0.125)))
    live.update(training.replace(key="other code"))
    live.update(training.replace(key="own", model=training.model.replace(options={"depth": 2})))

    client = client_of(study)
    runs = [client.get_run(client.get_model_version("lesionseg", n).run_id) for n in "123"]
    shown = [run.data.metrics["val.jaccard"] for run in runs]
    assert shown == [metrics["val"]["jaccard"], 0.25, 0.125]
    assert all("train_loss" in run.data.metrics for run in runs)
    base = runs[0].info.run_name
    names = {run.info.run_name for run in client.search_runs([runs[0].info.experiment_id])}
    prefixes = ("", "threshold=0.3: ", "flips=True: ", "dice_weight=0.125: ", "#2 ", "depth=2: ")
    assert names == {prefix + base for prefix in prefixes}


@pytest.mark.parametrize(
    ("dataset", "asked", "sheets"), [("ph2", False, 0), ("custom", True, 4), ("isic2017", False, 4)]
)
def test_only_photographs_that_may_be_shared_are_uploaded(
    bundle, finished, study, dataset, asked, sheets
):
    evaluated = shutil.copytree(finished / "outputs/evaluate", study / "evaluated")
    record = read_json(evaluated / "record.json")
    record["datasets"] = dict.fromkeys(record["datasets"], dataset)
    (evaluated / "record.json").write_text(json.dumps(record))
    write_params(study, tracking={"upload_photographs": asked})

    rows = read_csv(evaluated / "per_image.csv")
    write_csv(evaluated / "per_image.csv", [row | {"jaccard": 0.5} for row in rows])
    register(study, bundle.folder, "--evaluated", evaluated)  # another experiment's sheets
    assert not list(study.glob(".lesionseg/**/*.jpg"))
    write_csv(evaluated / "per_image.csv", rows)
    register(study, bundle.folder, "--evaluated", evaluated)
    assert len(list(study.glob(".lesionseg/**/*.jpg"))) == sheets


def as_the_first_release_wrote_it(bundle, folder):
    training = bundle.manifest.training
    training = training.replace(
        model=training.model.replace(name="/home/Surname/net.py"),
        train=training.train.replace(pretrained="Surname/w.pt", start_from="C:\\Surname\\bundle"),
    )
    named = variant(bundle, folder, training=training, model=training.model)
    name = {"id": "Surname_1970-01-01/visit0/image"}
    seen = [image | name for image in read_json(folder / "seen.json")]
    (folder / "seen.json").write_text(json.dumps(seen))
    rows = [row | name for row in read_csv(folder / "validation.csv")]
    write_csv(folder / "validation.csv", rows)
    return Bundle.seal(folder, named.manifest)


def test_no_name_path_or_pixel_reaches_a_server(bundle, finished, study, monkeypatch, capsys):
    named, home = as_the_first_release_wrote_it(bundle, study / "Surname"), study / "server"
    home.mkdir()
    shutil.copy(study / ".lesionseg/mlflow.db", home / "server.db")
    photograph = finished / "data/photos/images/0.jpg"
    write_params(study, promote={"floor": 0})
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1"]
    command += ["--backend-store-uri", "sqlite:///server.db"]
    with serving(home, *command, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        for _ in range(2):
            receipt = register(study, named.folder, "--evaluated", finished / "outputs/evaluate")
            assert (receipt["version"], receipt["registry"]) == (1, address)
        lesionseg(study, "promote")
        lesionseg(study, "ui", "--no-browser")
        assert f"{address}/#/experiments/1/runs?workflowType=machine_" in capsys.readouterr().out
        fetched = Model("models:/lesionseg@champion", params=study / "params.yaml")
    assert fetched.predict(photograph).png() == Model(named.folder).predict(photograph).png()

    files = [path for path in home.rglob("*") if path.is_file()]
    assert {"seen.json", "server.db"} <= {path.name for path in files}
    assert not [path for path in files if path.suffix == ".jpg"]
    for path in files:
        content = path.read_bytes()
        assert b"Surname" not in content and bytes(finished) not in content, path
    with zipfile.ZipFile(next(home.rglob("*.zip"))) as source:
        assert all(name.endswith(".py") for name in source.namelist())


def test_ui_serves_a_studys_own_runs_until_ctrl_c(bundle, study):
    register(study, bundle.folder)
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    command = ["lesionseg", "ui", "--no-browser", "--port", str(port)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=study, start_new_session=True, **pipes) as ui:
        try:
            assert f"{address}/#/experiments/1/runs" in ui.stdout.readline()
            search = f"{address}/ajax-api/2.0/mlflow/runs/search"
            query = {"json": {"experiment_ids": ["1"]}, "timeout": 60}
            assert len(requests.post(search, **query).json()["runs"]) == 1
            assert requests.post(search, headers={"Host": "a.example"}, **query).status_code == 403
        finally:
            os.killpg(ui.pid, signal.SIGINT)
        assert "Traceback" not in "".join(ui.communicate(timeout=60))
    assert ui.returncode == 0
    with pytest.raises(requests.ConnectionError):
        requests.get(address, timeout=60)


def test_the_card_of_a_fine_tuned_model(bundle):
    manifest = bundle.manifest
    own, summary = manifest.training.data, manifest.metrics["val"]
    card = model_card(manifest)
    assert f"**{summary['jaccard']:.4f}** ({summary['ci95']['jaccard']['low']:.3f} to" in card
    assert "not a medical device" in card and "flatters" not in card and "|" not in card

    ancestor = own.replace(name="isic2017", description="ISIC-2017", images=2150)
    parent = {"jaccard": 0.8, "difference": 0.03, "low": 0.01, "high": 0.05, "images": 48}
    assisted = {"data": "<b>ours</b>, 9 began as a model's outline", "parent": parent, "hd95": 12}
    training = manifest.training.replace(parent="ab" * 32, ancestors=[ancestor])
    card = model_card(manifest.replace(training=training, metrics={"val": summary | assisted}))
    assert f"fine-tuned on {own.images} images" in card and "on 2150 images of ISIC-2017" in card
    assert "scores 0.8300" in card and "It is better" in card and "HD95 (pixels) 12.0" in card
    assert "flatters" in card and "<b>" not in card


def test_the_card_opens_with_an_honest_score_and_knows_of_bare_skin(bundle):
    manifest, summary = bundle.manifest, bundle.manifest.metrics["val"]
    assert "trained to find a lesion" in model_card(manifest)
    scenes = manifest.training.replace(train=manifest.training.train.replace(augmentation="scenes"))
    card = model_card(manifest.replace(training=scenes))
    assert "bare skin" in card and "trained to find a lesion" not in card

    for honest, opening in [
        (summary | {"images": 2, "jaccard": 0.125}, "Jaccard 0.125 on 2 validation"),
        ({"images": 0, "data": "ours"}, "No honest score"),
    ]:
        metrics = {"val": summary, "val_without_leaks": honest}
        assert model_card(manifest.replace(metrics=metrics)).startswith(opening)
