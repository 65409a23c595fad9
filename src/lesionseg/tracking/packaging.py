"""The files that make a bundle an MLflow model, which loads without lesionseg or torch."""

import io
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from mlflow import pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from PIL import Image

from lesionseg.system.code_hash import PACKAGE, code_hash, code_reached_from
from lesionseg.tracking import pyfunc as loader

_LOADER = loader.__name__
REQUIREMENTS = Path(__file__).with_name("model-requirements.txt")
_OUTPUTS = {"mask": "binary", "area": "long", "confidence": "double", "review": "boolean"}


def write_model(folder: Path, bundle_place: str) -> None:
    """Everything but the bundle's own large files, which belong at `bundle_place`, under data/."""
    example = io.BytesIO()
    Image.radial_gradient("L").resize((32, 24)).save(example, "PNG")
    # Under a name of its own, the copy hides neither an installed lesionseg nor another model's.
    package = f"lesionseg_{code_hash(_LOADER)[:12]}"
    with tempfile.TemporaryDirectory() as temporary:
        code, bundle = Path(temporary, package), Path(temporary, Path(bundle_place).name)
        bundle.mkdir()
        _copy_code(code)
        pyfunc.save_model(
            folder,
            loader_module=_LOADER.replace("lesionseg", package),
            data_path=str(bundle),
            code_paths=[str(code)],
            signature=ModelSignature(
                Schema([ColSpec("binary", "image")]),
                Schema([ColSpec(kind, name) for name, kind in _OUTPUTS.items()]),
            ),
            input_example=pd.DataFrame({"image": [example.getvalue()]}),
            pip_requirements=[
                f"{name}=={version(name)}" for name in REQUIREMENTS.read_text().split()
            ],
        )


def _copy_code(package: Path) -> None:
    for module, source in sorted(code_reached_from(_LOADER).items()):
        top, *parts = module.split(".")
        if top == "lesionseg" and not PACKAGE.joinpath(*parts).is_dir():
            file = package.joinpath(*parts).with_suffix(".py")
            file.parent.mkdir(parents=True, exist_ok=True)
            (file.parent / "__init__.py").touch()
            renamed = re.sub(r"(?m)^( *from )lesionseg\b", rf"\g<1>{package.name}", source)
            file.write_text(renamed, encoding="utf-8")
