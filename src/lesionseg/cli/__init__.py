"""The command line. Each command imports what it needs, so that the others start quickly."""

import json
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lesionseg.cli import papers
from lesionseg.errors import Problems, UserError
from lesionseg.machine import collect_garbage_less, keep_freed_memory
from lesionseg.study import Study

if TYPE_CHECKING:
    from lesionseg.config import Params
    from lesionseg.inference.bundle import Bundle

app = typer.Typer(
    help="Outline skin lesions in dermoscopy images. Research software, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(papers.app, name="papers")

PARAMS = Path("params.yaml")
RAW, PREPARED = Path("data/raw"), Path("data/prepared")
TRAINED, EVALUATED, EXPORTED = (
    Path("outputs/train"),
    Path("outputs/evaluate"),
    Path("outputs/export"),
)

ParamsFile = Annotated[Path, typer.Option("--params", help="The study's settings.")]
Out = Annotated[Path, typer.Option(help="The folder to write.")]
Input = Annotated[Path, typer.Option(help="That step's output folder.")]
ModelName = Annotated[str | None, typer.Option(help="In place of register.name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _open_study(params_file: Path) -> tuple["Params", Study]:
    from lesionseg.config import read_params

    return read_params(params_file), Study.of(params_file)


def _open_parent(params: "Params", study: Study) -> "Bundle | None":
    from lesionseg.steps.open_model import open_parent

    return open_parent(params.train.start_from, study, params.tracking)


@app.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Make a study folder, ready for `dvc repro`."""
    from lesionseg.steps.init import init

    init(folder)


@app.command()
def fingerprint(params_file: ParamsFile = PARAMS, out: Out = Path("outputs/fingerprints")) -> None:
    """Check params.yaml, and note the code and sources for DVC."""
    from lesionseg.steps.fingerprint import fingerprint

    params, study = _open_study(params_file)
    fingerprint(params, study, _open_parent(params, study), out)


@app.command()
def download(params_file: ParamsFile = PARAMS, out: Out = RAW) -> None:
    """Step 1: fetch and verify the datasets."""
    params, study = _open_study(params_file)
    from lesionseg.steps.download import download

    download(params.data, study, out)


@app.command()
def prepare(params_file: ParamsFile = PARAMS, raw: Input = RAW, out: Out = PREPARED) -> None:
    """Step 2: pair, check, resize, audit and split."""
    params, study = _open_study(params_file)
    from lesionseg.steps.prepare import prepare

    prepare(params.data, params.train.size, study, raw, out)


@app.command()
def train(params_file: ParamsFile = PARAMS, prepared: Input = PREPARED, out: Out = TRAINED) -> None:
    """Step 3: train, or resume an interrupted run."""
    params, study = _open_study(params_file)
    from lesionseg.steps.train import train
    from lesionseg.tracking.client import Connection
    from lesionseg.tracking.runs import LiveRun

    parent = _open_parent(params, study)
    run = LiveRun(Connection(params.tracking, study))
    train(params.model, params.train, study, prepared, out, parent, run.update)


@app.command()
def train_job(
    state: Annotated[str, typer.Option(help="An s3:// prefix, or a folder that all nodes share.")],
    gpus: Annotated[int, typer.Option(help="Fail if a node has fewer.")] = 0,
    params_file: ParamsFile = PARAMS,
) -> None:
    """Steps 1 to 3 on the nodes of a `torchrun`, keeping the result in STATE."""
    params, _ = _open_study(params_file)
    from lesionseg.steps.cluster.one_model import train_job
    from lesionseg.terminal import say

    say(f"The trained model is in {train_job(params, state, gpus)}")


@app.command()
def evaluate(
    params_file: ParamsFile = PARAMS,
    prepared: Input = PREPARED,
    trained: Input = TRAINED,
    out: Out = EVALUATED,
) -> None:
    """Step 4: score the validation and test images."""
    params, study = _open_study(params_file)
    from lesionseg.files import read_json
    from lesionseg.steps.evaluate import evaluate

    evaluate(params.evaluate, prepared, trained, out)
    # Not sooner: if DVC is stopped before it has stored the weights, it deletes them.
    study.forget_checkpoints(read_json(trained / "record.json"))


@app.command()
def export(
    prepared: Input = PREPARED,
    trained: Input = TRAINED,
    evaluated: Input = EVALUATED,
    out: Out = EXPORTED,
) -> None:
    """Step 5: fuse the network and write a verified bundle."""
    from lesionseg.steps.export import export

    export(prepared, trained, evaluated, out)


@app.command()
def register(
    params_file: ParamsFile = PARAMS,
    exported: Input = EXPORTED,
    trained: Input = TRAINED,
    evaluated: Input = EVALUATED,
    out: Out = Path("outputs/register"),
) -> None:
    """Step 6: register the bundle in MLflow as `challenger`."""
    params, study = _open_study(params_file)
    from lesionseg.steps.register import register

    register(params.registration, params.tracking, study, exported, trained, evaluated, out)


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
    params, study = _open_study(params_file)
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
    params, study = _open_study(params_file)
    from lesionseg.steps.promote import rollback
    from lesionseg.tracking.client import Connection

    name = name or params.registration.name_for(params.data.name)
    rollback(Connection(params.tracking, study), name)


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
    from lesionseg.terminal import say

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


@app.command()
def score(truth: Path, predicted: Path, as_json: AsJson = False) -> None:
    """Score a folder of predicted masks against a folder of true ones."""
    from lesionseg.steps.score import score

    summary = score(truth, predicted)
    if as_json:
        print(json.dumps(summary, indent=1))
        return
    print(f"{summary['images']} images: mean (95% interval)")
    for name, interval in summary["ci95"].items():
        print(f"{name:<18} {summary[name]:.4f} ({interval['low']:.4f} to {interval['high']:.4f})")


@app.command()
def models(as_json: AsJson = False) -> None:
    """List the networks, with their parameters and multiply-accumulates."""
    from lesionseg.steps.models import list_models

    rows = list_models()
    if as_json:
        print(json.dumps(rows, indent=1))
        return
    for row in rows:
        print("{name:<12} {parameters:>12,} parameters {macs:>15,} MACs at {size}".format(**row))


def main() -> None:
    collect_garbage_less()
    try:
        app()
    except (UserError, OSError) as error:  # the system's own messages name the file and the cause
        sys.exit(f"Error: {error}")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:
            print("Interrupted. Run the same command to go on.", file=sys.stderr)
        raise
