"""`lesionseg assess`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lesionseg.cli.options import AsJson, Out
from lesionseg.errors import UserError

if TYPE_CHECKING:
    from lesionseg.data.config import DatasetConfig

app = typer.Typer()

Models = Annotated[
    list[str],
    typer.Argument(metavar="MODEL...", help="starter, a bundle's folder, or models:/NAME@ALIAS."),
]
Data = Annotated[str, typer.Option(help="Photographs with masks, or a public dataset's name.")]
Text = str | None
Texts = list[str] | None


@app.command()
def assess(
    models: Models,
    data: Data,
    out: Out,
    source: Annotated[Text, typer.Option(help="Where that public dataset is.")] = None,
    margin: Annotated[float, typer.Option(help="Draw wider (above 0) or tighter.")] = 0,
    images: Annotated[Text, typer.Option(help="As data.images: which are photographs.")] = None,
    masks: Annotated[Text, typer.Option(help="As data.masks: which are masks.")] = None,
    column: Annotated[Texts, typer.Option(help="As data.columns: image=HEADING, mask=...")] = None,
    lesion: Annotated[Texts, typer.Option(help="As data.lesion: the lesion's class.")] = None,
    exif: Annotated[Text, typer.Option(help="As data.exif: apply or ignore.")] = None,
    unpaired: Annotated[Text, typer.Option(help="As data.unpaired: refuse or skip.")] = None,
    split: Annotated[Text, typer.Option(help="As data.split, for a public dataset.")] = None,
    verify: Annotated[bool, typer.Option(help="Check that a public dataset is whole.")] = True,
    params_file: Annotated[
        Path | None, typer.Option("--params", help="The study whose registry to use.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score and compare models on labelled photographs."""
    from lesionseg.api import Model
    from lesionseg.commands.assess import assess, report
    from lesionseg.system.terminal import say

    columns = {key: heading for key, _, heading in (one.partition("=") for one in column or ())}
    if not all(columns.values()):
        raise UserError("--column takes a key and a heading, as in `--column mask=outline`.")
    settings = {"images": images, "masks": masks, "columns": columns, "lesion": lesion}
    settings |= {"exif": exif, "unpaired": unpaired, "split": split}
    config = _dataset(data, source, {**settings, "verify": verify})

    names = [f"{m} ({at + 1})" if m in models[:at] else m for at, m in enumerate(models)]
    bundles = {n: Model(m, params=params_file).bundle for n, m in zip(names, models, strict=True)}
    try:
        metrics = assess(bundles, config, out, margin)
    except UserError as error:
        if "data." not in str(error):
            raise
        raise UserError(
            f"{error}\nHere, a setting such as data.masks is the option --masks. See --help."
        ) from None
    if as_json:
        print(json.dumps(metrics, indent=1))
    else:
        print("\n".join(report(metrics)))
    for name, bundle in bundles.items():
        if bundle.is_generated:
            say(f"{name} was trained on generated images: its scores on real skin mean nothing.")
    if any(summary["images"] for summary in metrics.values()):
        say(f"Every metric, each image's scores and the worst outlines are in {out}.")


def _dataset(data: str, source: str | None, settings: dict[str, object]) -> "DatasetConfig":
    from lesionseg.config import validated
    from lesionseg.data.config import DatasetConfig
    from lesionseg.data.datasets import DATASETS
    from lesionseg.errors import unknown

    if source and data not in DATASETS:
        raise UserError(f"--data, with --source: {unknown('dataset', data, DATASETS)}")
    if source or (data in DATASETS and not Path(data).exists()):
        where = {"name": data, "source": source}
    elif "://" in data or Path(data).expanduser().exists():
        where = {"name": "custom", "source": data}
    else:
        mistake = unknown("dataset", data, DATASETS)
        raise UserError(f"--data: there is no such file or folder, and it is an {mistake}")
    return validated(DatasetConfig, settings | where, "the options")
