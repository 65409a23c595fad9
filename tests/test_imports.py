import os
import re
import sys

import pytest

from lesionseg.system.code_hash import PACKAGE, code_reached_from
from tests.support import shell

FOLDERS = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


def imported_by(folder):
    source = "".join(path.read_text() for path in (PACKAGE / folder).rglob("*.py"))
    return set(re.findall(r"(?:from|import) lesionseg\.(\w+)", source)) - {folder}


@pytest.mark.parametrize("folder", sorted(FOLDERS))
def test_imports_run_one_way(folder):
    forbidden = FOLDERS if folder in ("data", "models", "evaluation") else {"steps"}
    forbidden = set() if folder == "cli" else {*forbidden, "api"}
    assert not imported_by(folder) & {*forbidden, "cli"}


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("steps.train", ("mlflow", "dvc")),
        ("commands.predict", ("torch", "mlflow")),
        ("steps.fingerprint", ("numpy", "boto3")),
    ],
)
def test_a_step_loads_only_what_it_needs_and_its_fingerprint_covers_that(tmp_path, module, absent):
    loaded = shell(
        tmp_path, sys.executable, "-c", f"import sys, lesionseg.{module}; print(*sys.modules)"
    ).split()
    assert not set(loaded) & set(absent)
    ours = {
        name
        for name in loaded
        if PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py").exists()
    }
    assert ours and ours <= set(code_reached_from(f"lesionseg.{module}"))


def test_mlflows_telemetry_is_off(tmp_path):
    clean = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME")}
    script = (
        "import lesionseg; from mlflow.telemetry.utils import is_telemetry_disabled as off; "
        "print(off())"
    )
    assert shell(tmp_path, sys.executable, "-c", script, env=clean).split()[-1] == "True"
