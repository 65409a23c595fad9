import shutil

import pytest

from tests.faults.support import STEPS, write_study
from tests.support import run_steps


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """A small study that has been through every step undisturbed. Do not change it."""
    folder = tmp_path_factory.mktemp("whole")
    write_study(folder)
    run_steps(folder, *STEPS)
    return folder


@pytest.fixture
def study(whole, tmp_path):
    """A copy to damage."""
    return shutil.copytree(whole, tmp_path / "study")
