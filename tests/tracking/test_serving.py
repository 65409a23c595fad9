"""The starter as an MLflow model, loaded and served."""

import asyncio
import base64
import json
import pkgutil
import re
import site
import sys
from importlib import metadata
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest
import requests
from packaging.requirements import Requirement
from PIL import Image

from lesionseg.api import Model
from lesionseg.inference.predictor import Predictor
from lesionseg.tracking import limits
from tests.support import encoded, generated, serving, shell, write_params
from tests.tracking.support import client_of, register, registry_of

PHOTOGRAPH = encoded(generated(0)[0], "JPEG")
GOOD = base64.b64encode(PHOTOGRAPH).decode()
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = tmp_path_factory.mktemp("registered")
    write_params(study)
    register(study, "starter")
    return study


@pytest.fixture(scope="module")
def source(study):
    return client_of(study).get_model_version("lesionseg", "1").source


@pytest.fixture(scope="module")
def predictor(study):
    return Predictor(Model("models:/lesionseg@challenger", params=study / "params.yaml").bundle)


def test_a_loaded_model_gives_our_mask_and_leaves_the_installed_package_alone(source, predictor):
    ours = {name: module for name, module in sys.modules.items() if name.startswith("lesionseg.")}
    found = mlflow.pyfunc.load_model(source).predict(pd.DataFrame({"image": [PHOTOGRAPH]}))
    assert found["mask"][0] == predictor.predict(PHOTOGRAPH, "photograph").png()
    assert ours == {
        name: sys.modules[name] for name in sys.modules if name.startswith("lesionseg.")
    }


WITHOUT_THESE_MODULES = """
import sys
sys.modules.update(dict.fromkeys(set(sys.argv[2:]) - sys.modules.keys()))
import mlflow.pyfunc, mlflow.pyfunc.scoring_server, fastapi, uvicorn
model = mlflow.pyfunc.load_model(sys.argv[1])
print(*model.predict(model.input_example).columns, "openvino_telemetry" in sys.modules)
"""


def installed_with(lines):
    """The top-level modules that pip would install for these requirements."""
    waiting, names = list(map(Requirement, lines)), set()
    for needed in waiting:
        if needed.name not in names and (not needed.marker or needed.marker.evaluate()):
            names.add(needed.name)
            waiting += map(Requirement, metadata.requires(needed.name) or [])
    return {file.parts[0].partition(".")[0] for name in names for file in metadata.files(name)}


def test_the_model_loads_with_only_its_requirements_and_calls_nobody(source, tmp_path):
    requirements = Path(mlflow.pyfunc.get_model_dependencies(source)).read_text().split()
    installed = {module.name for module in pkgutil.iter_modules(site.getsitepackages())}
    absent = installed - installed_with(requirements) | {"lesionseg"}
    assert {"torch", "scipy", "rich"} <= absent
    output = shell(tmp_path, sys.executable, "-c", WITHOUT_THESE_MODULES, source, *absent)
    assert output.splitlines()[-1] == "mask area confidence review version False"


@pytest.fixture(scope="module")
def post(study):
    command = ["mlflow", "models", "serve", "--env-manager", "local"]
    command += ["--model-uri", "models:/lesionseg@challenger"]
    with serving(study, *command, MLFLOW_TRACKING_URI=registry_of(study)) as address:
        yield lambda **options: requests.post(f"{address}/invocations", timeout=60, **options)


def records(*images, **params):
    return {"dataframe_records": [{"image": image} for image in images], "params": params}


def test_the_server_gives_our_mask_at_any_margin_and_says_its_version(post, predictor):
    (answer,) = post(json={"inputs": {"image": [GOOD]}}).json()["predictions"]
    for body in (records(GOOD), {"instances": [{"image": GOOD}]}):
        assert post(json=body).json()["predictions"] == [answer]
    expected = predictor.predict(PHOTOGRAPH, "photograph")
    assert base64.b64decode(answer["mask"]) == expected.png()
    assert (answer["area"], answer["review"]) == (expected.area, expected.review)
    assert answer["version"] == "models:/lesionseg/1"

    areas = [post(json=records(GOOD, margin=m)).json()["predictions"][0]["area"] for m in (-1.5, 5)]
    assert areas == [predictor.predict(PHOTOGRAPH, "photograph", m).area for m in (-1.5, 5)]
    assert areas[0] < areas[1]


def test_a_bad_image_is_named(post):
    for bad, cause in [(GOOD[:2000], "cut short"), ("AAAA", "not an image"), ("", "empty")]:
        reply = post(json=records(GOOD, bad))
        assert reply.status_code == 400
        assert re.match(f"image 2: .*{cause}", reply.json()["message"])
    assert {post(json=records(bad)).status_code for bad in (None, 7, "not base64!", ["a"])} == {400}


def test_a_bad_or_large_request_gets_a_short_answer(post):
    text = "!" * 2_000_000
    huge = base64.b64encode(encoded(Image.new("1", (10_000, 10_000)))).decode()
    too_long = [b" " * 2**20] * (limits.MAX_REQUEST // 2**20 + 1)
    for status, body in [
        (400, text),
        (400, json.dumps(records(text))),
        (400, json.dumps(records([text]))),
        (400, json.dumps({text: 1})),
        (400, json.dumps(records(GOOD, margin=text))),
        (400, json.dumps(records(GOOD, margin=float("nan")))),
        (400, json.dumps(records(*[huge] * 11))),
        (413, json.dumps({"dataframe_records": [{str(n): 1} for n in range(50_000)]})),
        (413, b"".join(too_long)),
        (413, iter(too_long)),  # in chunks, with no length stated
    ]:
        reply = post(data=body, headers=JSON)
        assert reply.status_code == status and reply.json()["message"] and len(reply.content) < 1000
    assert post(data=b"PAR1").status_code == 415
    assert post(json=records(GOOD)).ok


def test_large_requests_take_turns_and_too_many_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "_MOST_PARSED", 100)
    monkeypatch.setattr(limits, "_MOST_WAITING", 200)
    inside, crowds, statuses = [], [], []

    async def app(scope, receive, send):
        inside.append(await receive())
        await asyncio.sleep(0.01)
        crowds.append(len(inside))
        inside.pop()
        await send({"status": 200})

    async def receive():
        return {"body": b" " * 60}

    async def send(message):
        statuses.append(message.get("status"))

    async def crowd():
        limited, headers = limits.Limits(app), [(b"content-type", b"application/json")]
        scope = {"method": "POST", "headers": headers}
        await asyncio.gather(*(limited(scope, receive, send) for _ in range(5)))
        await limited(scope, receive, send)

    asyncio.run(crowd())
    assert crowds == [1] * 4 and statuses.count(503) == 2
