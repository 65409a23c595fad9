"""The files that make a bundle an MLflow model, which loads without lesionseg or torch."""

import io
import shutil
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from mlflow import pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from PIL import Image

from lesionseg.tracking import loader
from lesionseg.tracking.pyfunc import OUTPUTS

_PACKAGE = Path(__file__).parents[1]
REQUIREMENTS = Path(__file__).with_name("model-requirements.txt")


def write_model(folder: Path, bundle_place: str) -> None:
    """Everything but the bundle's own large files, which belong at `bundle_place`, under data/."""
    example = io.BytesIO()
    Image.radial_gradient("L").resize((32, 24)).save(example, "PNG")
    with tempfile.TemporaryDirectory() as temporary:
        code = shutil.copy(loader.__file__, Path(temporary, "lesionseg_loader.py"))
        bundle = Path(temporary, Path(bundle_place).name)
        bundle.mkdir()
        pyfunc.save_model(
            folder,
            loader_module=Path(code).stem,
            data_path=str(bundle),
            code_paths=[str(code)],
            signature=ModelSignature(
                Schema([ColSpec("binary", "image")]),
                Schema([ColSpec(kind, name) for name, kind in OUTPUTS.items()]),
                ParamSchema([ParamSpec("margin", "double", 0.0)]),
            ),
            input_example=pd.DataFrame({"image": [example.getvalue()]}),
            pip_requirements=[
                f"{name}=={version(name)}" for name in REQUIREMENTS.read_text().split()
            ],
        )
    with zipfile.ZipFile(folder / loader.SOURCE, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(_PACKAGE.rglob("*.py")):
            archive.writestr(file.relative_to(_PACKAGE.parent).as_posix(), file.read_bytes())
