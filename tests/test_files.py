import pytest

from lesionseg.errors import UserError
from lesionseg.system.files import staged_folder, write_csv
from tests.support import files_below, read_csv, write_files


def test_a_failed_step_leaves_the_earlier_output_whole(tmp_path):
    write_files(tmp_path / "out", {"result": b"earlier"})
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / "out", ["result"]) as folder:  # noqa: PT012
        (folder / "result").write_text("half")
        raise KeyboardInterrupt
    assert files_below(tmp_path / "out") == {"result": b"earlier"}
    assert not folder.exists()


def test_a_users_folder_is_never_replaced(tmp_path):
    write_files(tmp_path / "out", {"thesis.tex": b"years of work"})
    with (
        pytest.raises(UserError, match=r"thesis\.tex"),
        staged_folder(tmp_path / "out", ["result"]),
    ):
        pass
    assert (tmp_path / "out/thesis.tex").exists()


def test_two_runs_cannot_write_one_folder(tmp_path):
    with staged_folder(tmp_path / "out", ["result"]) as first:
        (first / "result").write_text("first")
        with (
            pytest.raises(UserError, match="Another run"),
            staged_folder(tmp_path / "out", ["result"]),
        ):
            pass
    assert (tmp_path / "out/result").read_text() == "first"


def test_names_that_look_like_formulas_stay_text(tmp_path):
    write_csv(tmp_path / "table.csv", [{"id": "=1+1", "change": -0.5}])
    assert read_csv(tmp_path / "table.csv") == [{"id": "'=1+1", "change": "-0.5"}]
