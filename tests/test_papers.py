"""The papers' pipeline under real DVC, at the smoke budget."""

import re
import shutil
from pathlib import Path

import pytest
from dvc.repo import Repo
from mlflow import MlflowClient

from lesionseg.config import read_yaml
from lesionseg.errors import UserError
from lesionseg.papers import paths
from lesionseg.papers.plan import Plan
from lesionseg.papers.report import impossible_rows
from lesionseg.papers.tables import LAYOUTS
from lesionseg.system.files import write_json
from tests.support import files_below, lesionseg, read_csv, read_json, shell

PIPELINE = "pipelines/papers/dvc.yaml"


@pytest.fixture
def study(tmp_path):
    lesionseg(tmp_path, "init", "study")
    return tmp_path / "study"


def edit(study, name, old, new):
    path = study / f"pipelines/papers/{name}.yaml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_table_needs_only_its_own_experiments_and_shares_them(study):
    import networkx

    with Repo(str(study)) as repo:
        graph = repo.index.graph
    stages = {stage.name: stage for stage in graph if "papers" in stage.path}

    def trainings(table):
        return {
            stage.name
            for stage in networkx.descendants(graph, stages[table])
            if stage.name.startswith("train")
        }

    counts = [len(trainings(name)) for name in LAYOUTS]
    assert counts == [0, 0, 10, 1, 0, 10, 10, 8, 4, 8, 10, 5, 3, 3]
    assert trainings("res-cdd-table-8") & trainings("res-cdd-table-9") == {
        "train-isic2017@res-cdd-net"
    }
    assert trainings("res-cdd-table-7") == trainings("res-cdd-table-3")
    assert len(trainings("report")) == 37


def test_a_changed_loss_weight_changes_one_training_and_a_budget_all(study):
    def changed_trainings():
        before = files_below(study / "outputs/papers/fingerprints")
        lesionseg(study, "papers", "fingerprint")
        after = files_below(study / "outputs/papers/fingerprints")
        return [
            name
            for name in after
            if after[name] != before.get(name) and not name.startswith("tables")
        ]

    changed_trainings()
    edit(study, "experiments", "bce_weight: 1, dice_weight: 1}", "bce_weight: 1, dice_weight: 2}")
    assert changed_trainings() == ["train/isic2017/bce-dice.json"]
    edit(study, "params", "budget: smoke", "budget: paper")
    assert sum(name.startswith("train/") for name in changed_trainings()) == 37


def test_the_paper_budget_is_table_2(study):
    edit(study, "params", "budget: smoke", "budget: paper")
    lesionseg(study, "papers", "table", "res-cdd-table-2")
    rows = read_csv(study / "outputs/papers/tables/res-cdd-table-2/table.csv")
    assert len(rows) == 9 and "short of" not in rows[0]["Caption"]
    for row in rows:
        for column in ("Batch size", "Image size", "Learning rate", "Optimiser", "Epochs"):
            assert row[column] == row[f"{column} published"]
        assert (row["Pretrained"] == "No") == (row["Pretrained published"] == "No")


def test_a_mistake_in_a_row_names_the_row(study):
    edit(study, "experiments", "{name: utnet}", "{name: utnett}")
    with pytest.raises(UserError, match=r"(?s)row 'utnet'.*Did you mean 'utnet'"):
        lesionseg(study, "papers", "fingerprint")


def test_the_papers_impossible_rows_are_computed():
    rows = impossible_rows(read_yaml(Path(__file__).parents[1] / "pipelines/papers/published.yaml"))
    assert "Table 6, res-cdd-net: Dice 0.9289, against a bound of 0.9278" in rows
    assert "Table 7, res-cdd-net: Dice 0.9262, against a bound of 0.9233" in rows


def test_a_table_is_built_once_and_a_further_seed_trains_only_itself(study, monkeypatch):
    experiments = study / "pipelines/papers/experiments.yaml"
    experiments.write_text(re.sub(r"  rates-(14|21|24):.*\n", "", experiments.read_text()))
    shell(study, "dvc", "repro", f"{PIPELINE}:msfa-table-1")
    again = shell(study, "dvc", "repro", f"{PIPELINE}:msfa-table-1")
    assert re.findall(r"Running stage '.*:(.*)'", again) == ["fingerprint"]

    threshold, other, proposed = read_csv(study / "outputs/papers/tables/msfa-table-1/table.csv")
    assert (threshold["MLflow run"], other["Rates"], proposed["Difference"]) == (
        "",
        "1, 2, 3, 5, 7",
        "reference",
    )
    assert float(other["Difference"]) == pytest.approx(float(other["IoU"]) - float(proposed["IoU"]))
    assert "Generated images" in other["Caption"] and "short of the published" in other["Caption"]
    run = MlflowClient(f"sqlite:///{study}/.lesionseg/mlflow.db").get_run(proposed["MLflow run"])
    assert run.data.metrics["test.jaccard"] == pytest.approx(float(proposed["IoU"]))

    first = study / "outputs/papers/models/isic2018/msfa-net/seed-0/record.json"
    written = first.stat().st_mtime_ns
    edit(study, "params", "seeds: 1", "seeds: 2")
    for stage in ("train", "score"):
        lesionseg(study, "papers", stage, "isic2018", "msfa-net")
    assert first.stat().st_mtime_ns == written

    # The other 13 tables and the report, with these scores standing in for every experiment's.
    monkeypatch.chdir(study)
    lesionseg(study, "papers", "profile", "msfa-net")
    plan = Plan()
    real = plan.find("msfa-net")
    for experiment in plan.experiments:
        if experiment.dataset == "ph2":
            lesionseg(study, "papers", "score", "ph2", experiment.key)
        elif experiment != real:
            shutil.copytree(paths.scores(real), paths.scores(experiment), dirs_exist_ok=True)
        write_json(paths.profile(experiment), read_json(paths.profile(real)))
    for dataset in ("isic2016", "isic2017", "ph2"):
        lesionseg(study, "papers", "download", dataset)
        lesionseg(study, "papers", "prepare", dataset)
    edit(study, "experiments", "title: CE-Net", "title: <script>")
    (study / "known.csv").write_text(
        "image_id,melanoma,seborrheic_keratosis\ngenerated_val_000,1.0,0.0\n"
    )
    edit(study, "params", "diagnoses: []", "diagnoses: [known.csv]")
    for name in LAYOUTS:
        lesionseg(study, "papers", "table", name)
    lesionseg(study, "papers", "report")

    def table(number):
        return read_csv(study / f"outputs/papers/tables/res-cdd-table-{number}/table.csv")

    assert [row["Total"] for row in table(1)] == ["128", "128", "unavailable"]
    assert [row["Source"] for row in table(4)] == ["quoted"] * 7 + ["this run"]
    for number in (3, 6, 7, 11):
        *_, papers, ours = table(number)
        assert ours["Network"] == "ConvNeXt-FPN (ours)" and "not in the paper" in ours["Caption"]
        assert number in (7, 11) or papers["Difference"] == "reference"
    assert {row["JC"] for row in table(7)} == {"unavailable"}
    assert float(table(9)[0]["JC deviation over seeds"]) > 0
    page = (study / "outputs/papers/report.html").read_text()
    assert (
        page.count("<figure id=") >= 14 and "Melanoma (n = 1)" in page and "PH2Dataset.rar" in page
    )
    assert "<script>" not in page and not re.search(r'src="(?!data:)', page)
