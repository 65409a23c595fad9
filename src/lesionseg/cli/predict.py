"""`lesionseg predict`."""

from pathlib import Path
from typing import Annotated

import typer

from lesionseg.cli.options import Out
from lesionseg.errors import Problems
from lesionseg.system.process import keep_freed_memory

app = typer.Typer()


@app.command()
def predict(
    model: Annotated[str, typer.Argument(help="A bundle's folder, or models:/NAME@ALIAS.")],
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Images or folders.")],
    out: Out,
    overlays: Annotated[bool, typer.Option("--overlays", help="Draw each outline too.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="List areas and confidences.")] = False,
    params_file: Annotated[
        Path | None, typer.Option("--params", help="The study whose registry to use.")
    ] = None,
) -> None:
    """Write <stem>_segmentation.png for each image, at its own size."""
    from lesionseg.api import Model
    from lesionseg.system.terminal import say

    keep_freed_memory()
    loaded = Model(model, params=params_file)
    batch = loaded.predict_files(inputs, out, overlays=overlays, csv=csv)
    say(f"Wrote {batch.written} masks to {out}.")
    if batch.to_review:
        say(f"{batch.to_review} are unsure enough for a person to review; --csv says which.")
    if batch.passed_over:
        say(f"Passed over {batch.passed_over} masks and overlays among the inputs.")
    if loaded.bundle.is_generated:
        say("This model was trained on generated images: its masks of real skin mean nothing.")
    if batch.problems:
        raise Problems("the images", batch.problems)
