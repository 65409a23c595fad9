"""`lesionseg predict`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lesionseg.cli.options import Out
from lesionseg.errors import Problems
from lesionseg.system.process import keep_freed_memory

if TYPE_CHECKING:
    from lesionseg.api import Batch

app = typer.Typer()


@app.command()
def predict(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="starter, a bundle's folder, or models:/NAME@ALIAS."),
    ],
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT", help="Images or folders.")],
    out: Out,
    margin: Annotated[
        float, typer.Option(help="Draw wider (above 0) or tighter (below 0). Try 1 or -1.")
    ] = 0,
    overlays: Annotated[bool, typer.Option("--overlays", help="Draw each outline too.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="List confidences and measurements.")] = False,
    mm_per_pixel: Annotated[
        float | None,
        typer.Option(help="Measure in millimetres: 0.01 if one spans 100 pixels. Implies --csv."),
    ] = None,
    coco: Annotated[bool, typer.Option("--coco", help="Write COCO polygons too.")] = False,
    labelme: Annotated[bool, typer.Option("--labelme", help="Write LabelMe polygons too.")] = False,
    params_file: Annotated[
        Path | None, typer.Option("--params", help="The study whose registry to use.")
    ] = None,
) -> None:
    """Outline the lesion in each photograph.

    Writes <stem>_segmentation.png for each, at the photograph's own size.
    """
    from lesionseg.api import Model
    from lesionseg.system.terminal import say

    keep_freed_memory()
    loaded = Model(model, params=params_file)
    batch = loaded.predict_files(
        inputs,
        out,
        margin=margin,
        overlays=overlays,
        csv=csv,
        coco=coco,
        labelme=labelme,
        mm_per_pixel=mm_per_pixel,
    )
    _report(batch, out)
    if loaded.bundle.is_generated:
        say("This model was trained on generated images: its masks of real skin mean nothing.")
    if batch.problems:
        raise Problems("the images", batch.problems)


def _report(batch: "Batch", out: Path) -> None:
    from lesionseg.system.terminal import say

    if batch.masks:
        say(f"Wrote {batch.written} mask{'s' * (batch.written != 1)} to {out}/")
    if batch.kept:
        say(f"Kept {batch.kept} that a person has accepted or corrected.")
    if batch.renamed:
        say(f"Used longer names where other photographs had the usual: {_some(batch.renamed)}")
    if batch.edited:
        say(f"Kept edited files, which no longer follow the masks: {_some(batch.edited)}")
    if batch.passed_over:
        say(
            f"Passed over what look like masks and overlays: {_some(batch.passed_over[::-1])}. "
            "To outline such a file, name it in place of its folder."
        )
    if batch.to_review:
        say(
            f"The model is unsure of {batch.to_review}. `lesionseg review "
            f"{shlex.quote(str(out))}` starts with the least sure."
        )


def _some(paths: list[Path]) -> str:
    named = ", ".join(map(str, paths[:5]))
    return f"{named} and {len(paths) - 5} more" if paths[5:] else named
