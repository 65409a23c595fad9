import os
import re
import sys

import pytest

from lesionseg.system.code_hash import PACKAGE
from tests.support import shell

FOLDERS = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


def imported_by(folder):
    source = "".join(path.read_text() for path in (PACKAGE / folder).rglob("*.py"))
    return set(re.findall(r"(?:from|import) lesionseg\.(\w+)", source)) - {folder}


# A folder may import those of its own layer and of the layers before it.
LAYERS = [
    {"system"},
    {"data"},
    {"models", "evaluation"},
    {"training", "inference", "reporting", "tracking"},
    {"steps", "predictions"},
    {"commands", "papers", "kubeflow", "review", "api"},
    {"cli"},
]


@pytest.mark.parametrize("folder", sorted(FOLDERS))
def test_imports_run_one_way(folder):
    (layer,) = (number for number, names in enumerate(LAYERS) if folder in names)
    assert not imported_by(folder) & set().union(*LAYERS[layer + 1 :])


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("steps.train", ("mlflow", "dvc")),
        ("commands.predict", ("torch", "mlflow")),
        ("steps.fingerprint", ("numpy", "boto3")),
    ],
)
def test_a_step_loads_only_what_it_needs(tmp_path, module, absent):
    loaded = shell(
        tmp_path, sys.executable, "-c", f"import sys, lesionseg.{module}; print(*sys.modules)"
    ).split()
    assert not set(loaded) & set(absent)


def test_mlflows_telemetry_is_off(tmp_path):
    clean = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME")}
    script = (
        "import lesionseg; from mlflow.telemetry.utils import is_telemetry_disabled as off; "
        "print(off())"
    )
    assert shell(tmp_path, sys.executable, "-c", script, env=clean).split()[-1] == "True"
