import errno
import itertools
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from lesionseg.errors import UserError
from lesionseg.system.files import staged_folder, write_csv, written
from tests.support import files_below, read_csv, write_files

OLD = {"result": b"old", "parts/a": b"old", "parts/gone": b"old", "gone/deep/a": b"old"}
NEW = {"result": b"new", "parts/a": b"new", "parts/b": b"new", "more/a": b"new"}
FOREIGN = {"thesis.tex": b"years of work", "parts/photo.jpg": b"mine", "gone/deep/x/y": b"mine"}


def step(out, files):
    with staged_folder(out) as folder:
        write_files(folder, files)


def fail(out):
    with suppress(KeyboardInterrupt), staged_folder(out) as folder:
        write_files(folder, {"result": b"half"})
        raise KeyboardInterrupt


def test_a_failed_step_leaves_the_earlier_output_whole(tmp_path):
    step(tmp_path / "out", OLD)
    fail(tmp_path / "out")
    assert files_below(tmp_path / "out") == OLD
    assert not list(tmp_path.glob("*.partial"))


def test_only_our_own_files_are_replaced(tmp_path):
    out = tmp_path / "out"
    write_files(out, {"before": b"mine"})
    step(out, OLD)
    write_files(out, FOREIGN)
    step(out, NEW)
    assert files_below(out) == NEW | FOREIGN | {"before": b"mine"}
    assert written(out) == set(NEW)


@pytest.mark.parametrize("name", ["result", "result/inside", "more"])
@pytest.mark.parametrize("came_later", [False, True])
def test_a_users_file_in_the_way_is_kept_under_another_name(tmp_path, capsys, name, came_later):
    out = tmp_path / "out"
    if came_later:
        step(out, OLD)
        (out / "result").unlink()
    write_files(out, {name: b"mine"})
    step(out, NEW)
    first, slash, rest = name.partition("/")
    assert files_below(out) == NEW | {f"{first}.kept-1{slash}{rest}": b"mine"}
    assert f"{first}.kept-1" in capsys.readouterr().err


def test_an_edit_that_keeps_the_size_makes_a_file_the_users(tmp_path):
    table = b"a,train\n" * 20_000
    step(tmp_path / "out", {"table": table})
    write_files(tmp_path / "out", {"table": table[:-6] + b"other\n"})
    step(tmp_path / "out", {"table": table})
    assert (tmp_path / "out/table.kept-1").read_bytes().endswith(b"other\n")


def test_an_earlier_version_that_dvc_brought_back_is_still_ours(tmp_path):
    out = tmp_path / "out"
    step(out, OLD)
    step(out, NEW)
    write_files(out, OLD)
    step(out, NEW)
    assert files_below(out) == NEW


def test_ctrl_c_or_a_kill_at_any_move_loses_nothing_and_mixes_nothing(tmp_path, monkeypatch):
    for moment in itertools.count():
        home, killed, calls = tmp_path / f"{moment}", tmp_path / f"{moment}k", itertools.count()
        step(home / "out", OLD)
        write_files(home / "out", FOREIGN)

        def interrupted(real, moment=moment, home=home, killed=killed, calls=calls):
            def call(*arguments, **options):
                if next(calls) == moment:
                    shutil.copytree(home, killed)  # all that a kill would leave
                    raise KeyboardInterrupt
                return real(*arguments, **options)

            return call

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for name in ("rename", "replace", "unlink", "rmdir"):
                patch.setattr(os, name, interrupted(getattr(os, name)))
            step(home / "out", NEW)
        if not killed.exists():
            break
        result = files_below(home / "out")
        assert result in (OLD | FOREIGN, NEW | FOREIGN)
        assert not {b"old", b"new"} <= set(files_below(killed / "out").values())
        fail(killed / "out")
        assert files_below(killed / "out") == result
    assert moment > 10


def test_the_folder_may_be_a_mount_point(tmp_path, monkeypatch):
    out, rename = tmp_path / "out", os.rename

    def within_one_disk(source, target):
        if Path(source).is_relative_to(out) != Path(target).is_relative_to(out):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    out.mkdir()
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, within_one_disk)
    for files in (OLD, NEW):
        step(out, files)
        assert files_below(out) == files


def test_two_runs_cannot_write_one_folder(tmp_path):
    with staged_folder(tmp_path / "out") as first:
        (first / "result").write_text("first")
        with pytest.raises(UserError, match="Another run"):
            step(tmp_path / "out", NEW)
    assert (tmp_path / "out/result").read_text() == "first"


def test_names_that_look_like_formulas_stay_text(tmp_path):
    write_csv(tmp_path / "table.csv", [{"id": "=1+1", "change": -0.5}])
    assert read_csv(tmp_path / "table.csv") == [{"id": "'=1+1", "change": "-0.5"}]


def test_one_command_never_replaces_the_results_of_another(tmp_path):
    def write(command):
        with staged_folder(tmp_path / "out", command) as folder:
            (folder / command).write_text("results")

    write("train")
    write("train")
    with pytest.raises(UserError, match="those of `train`"):
        write("evaluate")
    assert written(tmp_path / "out") == {"train"}
    (tmp_path / "out/train").unlink()
    write("evaluate")
    assert written(tmp_path / "out") == {"evaluate"}
