"""The commands for a cluster."""

from typing import Annotated

import typer

from lesionseg.cli.options import PARAMS, ParamsFile, open_study

app = typer.Typer()


@app.command()
def train_job(
    state: Annotated[str, typer.Option(help="An s3:// prefix, or a folder that all nodes share.")],
    gpus: Annotated[int, typer.Option(help="Fail if a node has fewer.")] = 0,
    params_file: ParamsFile = PARAMS,
) -> None:
    """Steps 1 to 3 on the nodes of a `torchrun`, keeping the result in STATE."""
    params, _ = open_study(params_file)
    from lesionseg.kubeflow.one_model import train_job
    from lesionseg.system.terminal import say

    say(f"The trained model is in {train_job(params, state, gpus)}")
