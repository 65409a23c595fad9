"""`lesionseg score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lesionseg.cli.options import AsJson

app = typer.Typer()


@app.command()
def score(
    truth: Path,
    predicted: Path,
    lesion: Annotated[
        list[str] | None,
        typer.Option(help="The lesion's value or colour in the true masks, if they leave it open."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a folder of predicted masks against a folder of true ones."""
    from lesionseg.commands.score import score

    summary = score(truth, predicted, lesion or ())
    if as_json:
        print(json.dumps(summary, indent=1))
        return
    print(f"{summary['images']} images: mean (95% interval)")
    for name, interval in summary["ci95"].items():
        print(f"{name:<18} {summary[name]:.4f} ({interval['low']:.4f} to {interval['high']:.4f})")
