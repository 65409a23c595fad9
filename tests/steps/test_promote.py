"""Promotion against a real registry, with small networks that really differ."""

import re
import shutil

import pytest
from mlflow import MlflowClient

from lesionseg.api import Model
from lesionseg.commands.score import score
from lesionseg.errors import UserError
from lesionseg.evaluation import promotion
from lesionseg.evaluation.config import PromoteConfig
from lesionseg.inference.bundle import Bundle
from lesionseg.system.files import read_csv, write_csv, write_json
from tests.support import SMALL_NETWORK, lesionseg, run_steps, write_pair, write_params
from tests.tracking.support import variant

GOOD = {"size": [64, 64], "epochs": 12, "learning_rate": 0.03, "augmentation": "none"}
POOR = GOOD | {"epochs": 1, "learning_rate": 1e-6}


class Killed(BaseException):
    pass


class Lab:
    def __init__(self, folder):
        self.folder = folder
        (folder / "net.py").write_text(SMALL_NETWORK)
        uri = f"sqlite:///{folder}/.lesionseg/mlflow.db"
        self.client = lambda: MlflowClient(uri, uri)

    def make(self, name, train, training=range(16), validation=range(16, 26), **data):
        """Leaves the study on this model's data, and its bundle in a folder of that name."""
        for split, numbers in (("train", training), ("val", validation), ("test", [40, 41])):
            for n in numbers:
                write_pair(self.folder / f"in/{name}/{split}", n)
        self.sections = {
            "data": {"name": "custom", "source": f"in/{name}"} | data,
            "model": {"name": "net.py"},
            "train": train,
        }
        self.set()
        run_steps(self.folder, "download", "prepare", "train", "evaluate")
        lesionseg(self.folder, "export", "--out", name)

    def set(self, name="lesionseg", **gate):
        self.name, gate = name, {"floor": 0.4, "min_images": 5} | gate
        write_params(self.folder, **self.sections, register={"name": name}, promote=gate)

    def offer(self, bundle, *options):
        lesionseg(self.folder, "register", "--exported", bundle)
        lesionseg(self.folder, "promote", *options)

    def champion(self):
        return int(self.client().get_registered_model(self.name).aliases.get("champion", 0))

    def tags(self, version):
        return self.client().get_model_version(self.name, version).tags


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("promote"))
    lab.make("poor", POOR)
    lab.make("good", GOOD)
    return lab


def test_the_gate_refuses_promotes_is_forced_and_rolls_back(lab):
    lab.set("life")
    with pytest.raises(UserError, match="champion is unchanged"):
        lab.offer("poor")
    assert (lab.champion(), lab.tags(1)["gate"]) == (0, "refused")
    for name, advice in [("life", "Run `lesionseg promote`"), ("lief", "Check the name")]:
        with pytest.raises(UserError, match=advice):
            Model(f"models:/{name}@champion", params=lab.folder / "params.yaml")
    assert re.search(
        r"Fail: .* on 10 validation images.*\nWhat to do", lab.tags(1)["gate_evidence"]
    )

    for _ in range(2):
        lab.offer("good")
        assert (lab.champion(), lab.tags(2)["previous_champion"]) == (2, "none")
    with pytest.raises(UserError, match="no earlier champion"):
        lesionseg(lab.folder, "rollback")

    lab.set("life", floor=0)
    with pytest.raises(UserError, match="champion is unchanged"):
        lab.offer("poor")
    assert "Fail: On the 10 fair images it scores" in lab.tags(1)["gate_evidence"]
    with pytest.raises(UserError, match="needs a reason"):
        lab.offer("poor", "--force", " ")
    lab.offer("poor", "--force", "a trial of the rollback")
    assert (lab.champion(), lab.tags(1)["gate"]) == (1, "forced")
    assert "a trial of the rollback" in lab.tags(1)["gate_evidence"]

    lesionseg(lab.folder, "rollback")
    assert lab.champion() == 2
    assert len(lab.client().search_model_versions("name = 'life'")) == 2


@pytest.mark.parametrize(
    "call",
    [
        "log_artifacts",
        "create_model_version",
        "set_model_version_tag",
        "set_registered_model_alias",
    ],
)
def test_stopping_after_any_write_leaves_one_whole_version(lab, monkeypatch, call):
    lab.set(call)
    write = getattr(MlflowClient, call)

    def write_and_die(*arguments, **options):
        write(*arguments, **options)
        raise Killed

    monkeypatch.setattr(MlflowClient, call, write_and_die)
    with pytest.raises(Killed):
        lab.offer("good")
    monkeypatch.undo()
    lab.offer("good")
    assert len(lab.client().search_model_versions(f"name = '{call}'")) == lab.champion() == 1
    lesionseg(
        lab.folder, "predict", f"models:/{call}@champion", "in/good/test/images", "--out", call
    )
    assert len(list((lab.folder / call).glob("*.png"))) == 2


def test_a_champion_of_other_data_is_rescored_on_images_that_it_never_trained_on(lab):
    lab.set("other")
    lab.offer("good")
    # Four of these trained the champion, and four validated it. The size is another too.
    validation = [12, 13, 14, 15, 16, 17, 18, 19, 30]
    lab.make("other", GOOD | {"size": [96, 96]}, range(12), validation)
    lab.set("other", min_images=6, margin=1)
    with pytest.raises(UserError, match="champion is unchanged"):
        lab.offer("other")
    assert "Fail: 5 of its 9 scored images are fair" in lab.tags(2)["gate_evidence"]

    lab.set("other", margin=1)
    lab.offer("other")
    assert lab.champion() == 2
    assert "no score for 1 of them" in lab.tags(2)["gate_evidence"]
    fair = lab.folder / "fair"
    for number in validation[4:]:
        write_pair(fair, number)
    Model(lab.folder / "good").predict_files(fair / "images", lab.folder / "found")
    expected = score(fair / "masks", lab.folder / "found")["jaccard"]
    reported = float(re.search(r"the champion (0\.\d+)", lab.tags(2)["gate_evidence"])[1])
    assert reported == pytest.approx(expected, abs=0.002)


def test_the_workspaces_model_is_judged_and_not_the_last_to_be_registered(lab):
    lab.set("applied", floor=0)
    receipt = lab.folder / "outputs/register/receipt.json"
    lesionseg(lab.folder, "register", "--exported", "good")
    earlier = receipt.read_bytes()
    lesionseg(lab.folder, "register", "--exported", "poor")
    receipt.write_bytes(earlier)  # as `dvc exp apply` and `git checkout` do
    lesionseg(lab.folder, "promote")
    assert lab.champion() == 1 and "gate" not in lab.tags(2)

    lab.set("restored", floor=0)  # where git ignores the receipt, DVC restores the bundle alone
    export = lab.folder / "outputs/export"
    for name in ("good", "poor"):
        shutil.copytree(lab.folder / name, export, dirs_exist_ok=True)
        lesionseg(lab.folder, "register")
    shutil.copytree(lab.folder / "good", export, dirs_exist_ok=True)
    lesionseg(lab.folder, "promote")
    shutil.rmtree(export)
    assert lab.champion() == 1 and "gate" not in lab.tags(2)


def test_a_first_champion_must_not_be_clearly_worse_than_its_parent(lab):
    good = Bundle.open(lab.folder / "good")
    for name, high in (("harmed", -0.01), ("unclear", 0.01)):
        parent = {"jaccard": 0.9, "difference": -0.03, "low": -0.07, "high": high, "images": 10}
        metrics = {"val": good.manifest.metrics["val"] | {"parent": parent}}
        variant(good, lab.folder / name, metrics=metrics)
    lab.set("child")
    with pytest.raises(UserError, match="champion is unchanged"):
        lab.offer("harmed")
    assert re.search(r"Fail: .*It is worse.*\n.*parent itself", lab.tags(1)["gate_evidence"])
    lab.set("child", floor=good.manifest.metrics["val"]["jaccard"] + 1e-4)
    lab.offer("unclear")
    assert lab.champion() == 2
    assert re.search("under the floor.*\n.*not clearly better", lab.tags(2)["gate_evidence"])


def test_out_of_fold_scores_count_for_images_that_both_models_trained_on(lab):
    """The champion had 26 images, and the challenger has those and four more."""
    lab.make("later", GOOD | {"epochs": 6}, range(30), [], folds=2)
    early = variant(Bundle.open(lab.folder / "later"), lab.folder / "early")
    rows = read_csv(early.folder / "validation.csv")[:26]
    write_csv(
        early.folder / "validation.csv", [r | {"jaccard": float(r["jaccard"]) / 2} for r in rows]
    )
    seen = [{"id": r["id"], "signature": r["signature"], "split": "train"} for r in rows]
    write_json(early.folder / "seen.json", seen)
    Bundle.seal(early.folder, early.manifest)

    lab.set("folds", floor=0, min_images=30)
    lab.offer("early")
    lab.offer("later")
    evidence = lab.tags(2)["gate_evidence"]
    assert lab.champion() == 2 and "All 30 of its" in evidence and "no score for 4 " in evidence

    lab.set("folds", floor=0, min_images=26)
    with pytest.raises(UserError, match="champion is unchanged"):
        lab.offer("early")
    assert "It is worse" in lab.tags(1)["gate_evidence"]
    card = lab.client().get_model_version("folds", "2").description
    assert "on 30 out-of-fold images" in card and "shipped was trained on all" in card


def test_a_generated_model_never_displaces_a_real_one(lab):
    poor = Bundle.open(lab.folder / "poor")
    training = poor.manifest.training
    drawn = training.replace(data=training.data.replace(name="demo"))
    variant(poor, lab.folder / "drawn", training=drawn)
    lab.set("mixed")
    lesionseg(lab.folder, "register", "--exported", "drawn")
    lab.set("mixed-demo")  # a real model under the name that demo models go to
    lab.offer("good", "--name", "mixed-demo")
    with pytest.raises(UserError, match="never displaces"):
        lesionseg(lab.folder, "promote", "--name", "mixed-demo", "--version", 1, "--force", "try")
    assert lab.champion() == 2


def test_one_hard_image_in_eight_does_not_sink_a_first_fine_tuned_model():
    gate, unlucky = PromoteConfig(), [0.78] * 7 + [0.0]
    assert not promotion.clears_floor(unlucky, gate).passed
    check = promotion.clears_floor(unlucky, gate, if_in_doubt=True)
    assert check.passed and "under the floor" in check.evidence
    for poor in ([0.5, 0.6] * 4, [0.5]):
        assert not promotion.clears_floor(poor, gate, if_in_doubt=True).passed


def test_an_equal_mean_is_not_enough_when_the_images_disagree():
    champion, gate = [0.8] * 40, PromoteConfig()
    assert promotion.no_worse([0.79, 0.808] * 20, champion, gate).passed
    assert not promotion.no_worse([0.795] * 40, champion, gate).passed  # slightly, but surely
    assert not promotion.no_worse([0.6, 1.0] * 20, champion, gate).passed
    assert not promotion.verified(None).passed
