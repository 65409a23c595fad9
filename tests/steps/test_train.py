import signal
import subprocess

import pytest
import torch
from safetensors.torch import load_file

from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.models.config import ModelConfig
from lesionseg.steps.train import train
from lesionseg.study import Study
from lesionseg.system.files import hash_file
from lesionseg.training.checkpoints import load_checkpoint, save_checkpoint
from lesionseg.training.config import TrainConfig
from tests.support import (
    ATTO,
    SMALL_NETWORK,
    TINY,
    lesionseg,
    prepared,
    read_csv,
    read_json,
    run_steps,
    shell,
    write_pairs,
    write_params,
)

pytestmark = pytest.mark.slow

WEIGHTS = "outputs/train/weights.safetensors"
PLAIN = ModelConfig(**ATTO)


def test_a_killed_run_resumes_to_the_very_same_weights(finished, tmp_path):
    write_params(tmp_path, model=ATTO, train=TINY)
    command = ["lesionseg", "train", "--prepared", finished / "data/prepared"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Epoch 1/"))
        process.send_signal(signal.SIGKILL)
    assert not (tmp_path / "outputs/train").exists()

    output = shell(tmp_path, *command)
    assert "Resuming after epoch 1" in output and "Epoch 1/" not in output
    assert read_json(tmp_path / "outputs/train/record.json")["best_epochs"] == [2]
    assert hash_file(tmp_path / WEIGHTS) == hash_file(finished / WEIGHTS)
    assert read_csv(tmp_path / "outputs/train/history.csv") == read_csv(
        finished / "outputs/train/history.csv"
    )


def test_config_data_and_code_each_make_another_run(tmp_path, monkeypatch):
    keys = []

    def note_key_and_stop(record, *_):
        keys.append(record.key)
        raise KeyboardInterrupt

    def start(**changes):
        with pytest.raises(KeyboardInterrupt):
            train(
                PLAIN,
                TrainConfig(**TINY | changes),
                Study(tmp_path),
                tmp_path / "data/prepared",
                tmp_path / "out",
                track=note_key_and_stop,
            )

    write_pairs(tmp_path / "photos", 8)
    prepared(tmp_path)
    start()
    start()
    start(dice_weight=2)
    write_pairs(tmp_path / "photos", 9)
    prepared(tmp_path)
    start()
    monkeypatch.setattr("lesionseg.steps.train.code_hash", lambda *_: "edited")
    start()
    assert keys[0] == keys[1] and len(set(keys)) == 4


def test_a_damaged_checkpoint_is_not_resumed(tmp_path):
    path, weights = tmp_path / "state.pt", torch.arange(100.0)
    save_checkpoint(path, {"weights": weights})
    assert load_checkpoint(path)["weights"].equal(weights)
    content, refused = path.read_bytes(), 0
    for at in range(0, len(content), 7):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 64]) + content[at + 1 :]):
            path.write_bytes(damaged)
            state = load_checkpoint(path)
            assert state is None or state["weights"].equal(weights)  # padding may change
            refused += state is None
    assert refused > len(content) // 7


def test_a_network_that_gives_probabilities_is_refused(finished, tmp_path):
    (file := tmp_path / "mine.py").write_text(SMALL_NETWORK.replace("1))", "1), nn.Sigmoid())"))
    places = Study(tmp_path), finished / "data/prepared", tmp_path / "out"
    with pytest.raises(UserError, match="ends in a sigmoid"):
        train(ModelConfig(name=str(file)), TrainConfig(**TINY), *places)


def test_a_non_finite_loss_stops_the_run(finished, tmp_path):
    with pytest.raises(UserError, match="not finite"):
        train(
            PLAIN,
            TrainConfig(**TINY, learning_rate=1e30),
            Study(tmp_path),
            finished / "data/prepared",
            tmp_path / "out",
        )
    assert not (tmp_path / "out").exists()


def test_fine_tuning_starts_from_the_parent_and_remembers_what_it_saw(finished, tmp_path):
    """With MLflow unreachable, too."""
    parents_image = int(Store(finished / "data/prepared/train").rows[0]["id"])
    for split, first in (("train", 50), ("val", 60), ("test", 70)):
        write_pairs(tmp_path / "photos" / split, 3, first=first)
    write_pairs(tmp_path / "photos/test", 1, "images/again.png", "masks/again.png", parents_image)
    write_params(
        tmp_path,
        data={"name": "custom", "source": "photos"},
        train=TINY
        | {
            "epochs": 1,
            "min_epoch_size": 0,
            "learning_rate": 1e-9,
            "start_from": finished / "outputs/export",
        },
        tracking={"uri": "http://127.0.0.1:9"},
    )
    run_steps(tmp_path, "download", "prepare", "train", "evaluate")
    name = "network.head.weight"
    assert torch.allclose(
        load_file(tmp_path / WEIGHTS)[name], load_file(finished / WEIGHTS)[name], atol=1e-6
    )

    metrics = read_json(tmp_path / "outputs/evaluate/metrics.json")
    assert (
        metrics["test"]["images"],
        metrics["test"]["leaked"],
        metrics["test_without_leaks"]["images"],
    ) == (4, 1, 3)
    clean = [
        float(row["jaccard"])
        for row in read_csv(tmp_path / "outputs/evaluate/per_image.csv")
        if row["id"].startswith("7")
    ]
    assert metrics["test_without_leaks"]["jaccard"] == pytest.approx(sum(clean) / 3)

    with pytest.raises(UserError, match="scores another model"):
        lesionseg(tmp_path, "export", "--trained", finished / "outputs/train")


def test_another_dataset_is_scored_without_what_the_model_has_seen(finished, tmp_path):
    write_pairs(tmp_path / "clinic", 24, "images/other{}.webp", "masks/other{}.png")
    write_pairs(tmp_path / "own", 20)
    prepared(
        tmp_path, source="own", test_on=[{"name": "custom", "source": "clinic", "label": "clinic"}]
    )
    lesionseg(tmp_path, "evaluate", "--trained", finished / "outputs/train")
    clinic = read_json(tmp_path / "outputs/evaluate/metrics.json")["clinic"]
    assert (clinic["left_out"], clinic["images"]) == (17, 7)  # all but 3 test images and 4 new ones
