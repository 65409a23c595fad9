"""What MLflow imports to load a registered model. It stands alone, outside the package.

A model carries lesionseg's source as it was. That copy must neither hide an installed lesionseg
nor be hidden by it or by another model's, so it is importable only while the model loads.
"""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

SOURCE = "code/lesionseg.zip"  # within the MLflow model


def _load_pyfunc(path: str) -> object:
    source, others = str(Path(path).parents[1] / SOURCE), _forget_lesionseg()
    sys.path.insert(0, source)
    try:
        return import_module("lesionseg.tracking.pyfunc").Model(Path(path))
    finally:
        sys.path.remove(source)
        _forget_lesionseg()
        sys.modules.update(others)


def _forget_lesionseg() -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] == "lesionseg"]
    return {name: sys.modules.pop(name) for name in names}
