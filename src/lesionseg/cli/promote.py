"""`lesionseg promote` and `rollback`."""

from typing import Annotated

import typer

from lesionseg.cli.options import PARAMS, PREPARED, RAW, Input, ModelName, ParamsFile, open_study
from lesionseg.errors import UserError

app = typer.Typer()


@app.command()
def promote(
    params_file: ParamsFile = PARAMS,
    name: ModelName = None,
    version: Annotated[int | None, typer.Option(min=1, help="In place of the challenger.")] = None,
    force: Annotated[str | None, typer.Option(metavar="REASON", help="Overrule the gate.")] = None,
    raw: Input = RAW,
    prepared: Input = PREPARED,
) -> None:
    """Make the challenger the champion, if it passes the gate on validation data."""
    params, study = open_study(params_file)
    from lesionseg.steps.prepare import prepare
    from lesionseg.steps.promote import Data, promote
    from lesionseg.tracking.client import Connection

    data = Data(prepared, lambda size, out: prepare(params.data, size, study, raw, out))
    name = name or params.registration.name_for(params.data.name)
    connection = Connection(params.tracking, study)
    decision = promote(params.promote, connection, name, data, version, force)
    print(decision.text)
    if not decision.promoted:
        raise UserError("The champion is unchanged. To overrule the gate, give --force REASON.")


@app.command()
def rollback(params_file: ParamsFile = PARAMS, name: ModelName = None) -> None:
    """Give the champion's alias back to the version that held it before."""
    params, study = open_study(params_file)
    from lesionseg.steps.promote import rollback
    from lesionseg.tracking.client import Connection

    name = name or params.registration.name_for(params.data.name)
    rollback(Connection(params.tracking, study), name)
