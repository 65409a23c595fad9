"""`lesionseg init` and `upgrade`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    data: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_PATH",
            help="A public dataset to train on, or your own pairs to fine-tune the starter on.",
        ),
    ] = None,
) -> None:
    """Make a study folder, ready for `dvc repro`."""
    from lesionseg.commands.init import init

    init(folder, data)


@app.command()
def upgrade() -> None:
    """Bring a study from an earlier release up to date, keeping its settings."""
    from lesionseg.commands.upgrade import upgrade

    upgrade(Path.cwd())
