"""`lesionseg models`."""

import json

import typer

from lesionseg.cli.options import (
    AsJson,
)

app = typer.Typer()


@app.command()
def models(as_json: AsJson = False) -> None:
    """List the networks, with their parameters and multiply-accumulates."""
    from lesionseg.commands.models import list_models

    rows = list_models()
    if as_json:
        print(json.dumps(rows, indent=1))
        return
    for row in rows:
        print("{name:<12} {parameters:>12,} parameters {macs:>15,} MACs at {size}".format(**row))
