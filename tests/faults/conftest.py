import shutil

import pytest

from tests.faults.support import STEPS, run, write_study


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A small study that has been through every step, and how each step ended."""
    folder = tmp_path_factory.mktemp("whole")
    write_study(folder)
    endings = {step: run(folder, step) for step in STEPS}
    assert not [ending.output for ending in endings.values() if ending.status]
    return folder, endings


@pytest.fixture
def whole(undisturbed):
    """Do not change it."""
    return undisturbed[0]


@pytest.fixture
def study(whole, tmp_path):
    """A copy to damage."""
    return shutil.copytree(whole, tmp_path / "study")
