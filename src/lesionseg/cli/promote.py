"""`lesionseg promote`, `rollback` and `ui`."""

from pathlib import Path
from typing import Annotated

import typer

from lesionseg.cli.options import PARAMS, PREPARED, RAW, Input, ModelName, ParamsFile, open_study
from lesionseg.errors import UserError

app = typer.Typer()


@app.command()
def promote(
    params_file: ParamsFile = PARAMS,
    name: ModelName = None,
    version: Annotated[
        int | None, typer.Option(min=1, help="In place of the workspace's model.")
    ] = None,
    force: Annotated[str | None, typer.Option(metavar="REASON", help="Overrule the gate.")] = None,
    raw: Input = RAW,
    prepared: Input = PREPARED,
    registered: Input = Path("outputs/register"),
) -> None:
    """Make this study's model the champion, if it passes the gate."""
    params, study = open_study(params_file)
    from lesionseg.steps.prepare import prepare
    from lesionseg.steps.promote import Data, in_workspace, promote
    from lesionseg.tracking.client import Connection

    data = Data(prepared, lambda size, out: prepare(params.data, size, study, raw, out))
    connection = Connection(params.tracking, study)
    names = [name] if name else params.registration.names(params.data.name)
    name, version = in_workspace(connection, names, registered, version)
    decision = promote(params.promote, connection, name, data, version, force)
    print(decision.text)
    if not decision.promoted:
        raise UserError("The champion is unchanged. To overrule the gate, give --force REASON.")


@app.command()
def rollback(params_file: ParamsFile = PARAMS, name: ModelName = None) -> None:
    """Make the previous champion the champion again."""
    params, study = open_study(params_file)
    from lesionseg.steps.promote import rollback
    from lesionseg.tracking.client import Connection

    name = name or params.registration.name_for(params.data.name)
    rollback(Connection(params.tracking, study), name)


@app.command()
def ui(
    params_file: ParamsFile = PARAMS,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On 127.0.0.1.")] = 5001,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Show this study's runs and models in MLflow."""
    params, study = open_study(params_file)
    from lesionseg.tracking.client import Connection
    from lesionseg.tracking.ui import show

    show(Connection(params.tracking, study), port, browser)
