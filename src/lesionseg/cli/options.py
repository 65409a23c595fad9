"""Options and defaults that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lesionseg.steps.pipeline import Folders
from lesionseg.study import Study

if TYPE_CHECKING:
    from lesionseg.config import Params

PARAMS = Path("params.yaml")
RAW, PREPARED, EXPORTED = Folders.raw, Folders.prepared, Folders.exported

ParamsFile = Annotated[Path, typer.Option("--params", help="The study's settings.")]
Out = Annotated[Path, typer.Option(help="The folder to write.")]
Input = Annotated[Path, typer.Option(help="That step's output folder.")]
ModelName = Annotated[str | None, typer.Option(help="In place of register.name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_study(params_file: Path | None) -> tuple["Params", Study]:
    """Without a file, every setting has its default."""
    from lesionseg.config import Params, read_params

    params = read_params(params_file) if params_file else Params.model_validate({})
    return params, Study.of(params_file or PARAMS)
