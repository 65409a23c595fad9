import pytest

from lesionseg.api import Model


@pytest.fixture(scope="session")
def model():
    return Model("starter")
