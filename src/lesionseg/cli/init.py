"""`lesionseg init`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a study folder, ready for `dvc repro`."""
    from lesionseg.commands.init import init

    init(folder)
