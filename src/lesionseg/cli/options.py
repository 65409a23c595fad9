"""Options and defaults that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lesionseg.study import Study

if TYPE_CHECKING:
    from lesionseg.config import Params
    from lesionseg.inference.bundle import Bundle

PARAMS = Path("params.yaml")
RAW, PREPARED = Path("data/raw"), Path("data/prepared")
TRAINED, EVALUATED, EXPORTED = (
    Path("outputs/train"),
    Path("outputs/evaluate"),
    Path("outputs/export"),
)

ParamsFile = Annotated[Path, typer.Option("--params", help="The study's settings.")]
Out = Annotated[Path, typer.Option(help="The folder to write.")]
Input = Annotated[Path, typer.Option(help="That step's output folder.")]
ModelName = Annotated[str | None, typer.Option(help="In place of register.name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_study(params_file: Path) -> tuple["Params", Study]:
    from lesionseg.config import read_params

    return read_params(params_file), Study.of(params_file)


def open_parent(params: "Params", study: Study) -> "Bundle | None":
    from lesionseg.steps.open_model import open_parent

    return open_parent(params.train.start_from, study, params.tracking)
