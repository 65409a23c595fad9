"""Each step is killed, interrupted or left without room, and then run again."""

import random
import shutil
import signal

import pytest

from lesionseg.api import Model
from lesionseg.errors import UserError
from lesionseg.system.files import exclusive
from tests.faults.support import SETTINGS, STEPS, run, start
from tests.support import files_below, lesionseg, read_json, write_params
from tests.tracking.support import client_of


def result(study, step):
    """What must be the same after a fault as without one."""
    if step == "register":
        assert read_json(study / "outputs/register/receipt.json")["version"] == 1
        client = client_of(study)
        (version,) = client.search_model_versions()
        model = Model("models:/lesionseg@challenger", params=study / "params.yaml")
        epochs = client.get_metric_history(version.run_id, "train_loss")
        return model.bundle.hash, [point.step for point in epochs]
    files = files_below(study / STEPS[step])
    files.pop("summary.json", None)  # DVC's extract of the scores, which follows the step
    if step == "train":  # the record holds the time taken
        files["record.json"] = read_json(study / "outputs/train/record.json")["weights_hash"]
    return files


def before(step, whole, folder):
    """A copy of the study as it was before this step."""
    shutil.copytree(whole, folder, ignore=shutil.ignore_patterns(".lesionseg"))
    shutil.rmtree(folder / STEPS[step])
    return folder


@pytest.mark.parametrize("step", STEPS)
def test_a_fault_leaves_a_whole_output_or_none_and_the_next_run_is_right(
    step, whole, undisturbed, tmp_path
):
    clean = undisturbed[1][step]
    expected, chance = result(whole, step), random.Random(step)
    largest = max(map(len, files_below(whole / STEPS[step]).values()))
    faults = [
        {"largest_file": largest // 2},
        {"signal": signal.SIGINT, "at_change": chance.randint(1, clean.changes)},
        {"signal": signal.SIGKILL, "at_change": chance.randint(1, clean.changes)},
        {"signal": signal.SIGKILL, "after_seconds": chance.uniform(0.1, 0.9) * clean.seconds},
    ]
    # One after another in one study, so that each also meets what the last left behind.
    study = before(step, whole, tmp_path / "faulty")
    for fault in faults:
        ending = run(study, step, **fault)
        assert "Traceback" not in ending.output, ending.output
        if "largest_file" in fault:
            assert ending.status == 1
            assert "File too large" in ending.output or "disk I/O error" in ending.output
        elif fault["signal"] == signal.SIGINT and ending.status:
            assert "Interrupted" in ending.output
        if (study / STEPS[step]).exists():
            assert result(study, step) == expected
            shutil.rmtree(study / STEPS[step])
    assert run(study, step).status == 0
    assert result(study, step) == expected


def test_weights_that_dvc_has_not_yet_stored_are_not_trained_again(whole, tmp_path, capsys):
    study = before("train", whole, tmp_path / "study")
    lesionseg(study, "train")
    shutil.rmtree(study / "outputs/train")
    capsys.readouterr()
    lesionseg(study, "train")
    assert "Epoch" not in capsys.readouterr().err
    assert result(study, "train") == result(whole, "train")
    lesionseg(study, "evaluate")
    assert not list(study.glob(".lesionseg/checkpoints/*.pt"))


@pytest.mark.parametrize("step", STEPS)
def test_a_second_run_in_one_folder_is_turned_away(step, whole, study):
    with exclusive(study / STEPS[step]):
        ending = run(study, step)
    assert ending.status == 1 and "Another run is writing" in ending.output
    assert files_below(study / STEPS[step]) == files_below(whole / STEPS[step])


@pytest.mark.parametrize("attempt", range(3))  # a race shows only now and then
def test_two_predictions_into_one_folder_both_finish(whole, tmp_path, attempt):
    command = "predict", whole / "outputs/export", whole / "photos/images", "--csv", "--out"
    waits = [start(tmp_path, *command, out) for out in ("shared", "shared", "alone")]
    for wait in waits:
        assert (ending := wait()).status == 0, ending.output
    assert files_below(tmp_path / "shared") == files_below(tmp_path / "alone")


def test_data_that_is_prepared_anew_under_a_training_stops_it(study, monkeypatch):
    def prepare_meanwhile(*_):
        write_params(study, **SETTINGS | {"data": SETTINGS["data"] | {"seed": 1}})
        lesionseg(study, "prepare")

    monkeypatch.setattr("lesionseg.training.loop._report", prepare_meanwhile)
    with pytest.raises(UserError, match="Another run replaced"):
        lesionseg(study, "train")
