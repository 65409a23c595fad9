import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import lesionseg  # noqa: F401  (turns the libraries' telemetry off before any is imported)

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("quick")

# No test may reach a real bucket, a cloud's metadata service or a developer's MLflow server.
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    LESIONSEG_PUBLIC_S3_URL="http://127.0.0.1:9",
    PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
)
for name in ("MLFLOW_TRACKING_URI", "AWS_ENDPOINT_URL_S3", "AWS_PROFILE", "DVC_ROOT"):
    os.environ.pop(name, None)


def pytest_collection_modifyitems(items):
    # Started last, one of these files would keep a core busy long after the other had finished.
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("LESIONSEG_TEST_DATA")
    if not folder:
        pytest.skip("needs real ISIC images: set LESIONSEG_TEST_DATA (see docs/development.md)")
    return Path(folder).resolve()


@pytest.fixture
def s3(monkeypatch):
    """A client of a real S3 server on loopback, to which lesionseg's requests also go."""
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name in ("AWS_ENDPOINT_URL", "LESIONSEG_PUBLIC_S3_URL"):
        monkeypatch.setenv(name, "http://{}:{}".format(*server.get_host_and_port()))
    yield boto3.client("s3")
    server.stop()


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A study on custom data that has been through the first five steps. Do not change it."""
    from tests.support import ATTO, TINY, run_steps, write_pairs, write_params

    folder = tmp_path_factory.mktemp("finished")
    write_pairs(folder / "data/photos", 20)
    write_params(folder, data={"name": "custom", "source": "data/photos"}, model=ATTO, train=TINY)
    run_steps(folder, "download", "prepare", "train", "evaluate", "export")
    return folder
