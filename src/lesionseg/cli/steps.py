"""The steps, as `dvc.yaml` calls them."""

from pathlib import Path

import typer

from lesionseg.cli.options import (
    EVALUATED,
    EXPORTED,
    PARAMS,
    PREPARED,
    RAW,
    TRAINED,
    Input,
    Out,
    ParamsFile,
    open_parent,
    open_study,
)

app = typer.Typer()


@app.command()
def fingerprint(params_file: ParamsFile = PARAMS, out: Out = Path("outputs/fingerprints")) -> None:
    """Check params.yaml, and note the code and sources for DVC."""
    from lesionseg.steps.fingerprint import fingerprint

    params, study = open_study(params_file)
    fingerprint(params, study, open_parent(params, study), out)


@app.command()
def download(params_file: ParamsFile = PARAMS, out: Out = RAW) -> None:
    """Step 1: fetch and verify the datasets."""
    params, study = open_study(params_file)
    from lesionseg.steps.download import download

    download(params.data, study, out)


@app.command()
def prepare(params_file: ParamsFile = PARAMS, raw: Input = RAW, out: Out = PREPARED) -> None:
    """Step 2: pair, check, resize, audit and split."""
    params, study = open_study(params_file)
    from lesionseg.steps.prepare import prepare

    prepare(params.data, params.train.size, study, raw, out)


@app.command()
def train(params_file: ParamsFile = PARAMS, prepared: Input = PREPARED, out: Out = TRAINED) -> None:
    """Step 3: train, or resume an interrupted run."""
    params, study = open_study(params_file)
    from lesionseg.steps.train import train
    from lesionseg.tracking.client import Connection
    from lesionseg.tracking.runs import LiveRun

    parent = open_parent(params, study)
    run = LiveRun(Connection(params.tracking, study))
    train(params.model, params.train, study, prepared, out, parent, run.update)


@app.command()
def evaluate(
    params_file: ParamsFile = PARAMS,
    prepared: Input = PREPARED,
    trained: Input = TRAINED,
    out: Out = EVALUATED,
) -> None:
    """Step 4: score the validation and test images."""
    params, study = open_study(params_file)
    from lesionseg.records import TrainingRecord
    from lesionseg.steps.evaluate import evaluate

    evaluate(params.evaluate, prepared, trained, out)
    # Not sooner: if DVC is stopped before it has stored the weights, it deletes them.
    study.forget_checkpoints(TrainingRecord.read(trained / "record.json", "train"))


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
    params, study = open_study(params_file)
    from lesionseg.steps.register import register

    register(params.registration, params.tracking, study, exported, trained, evaluated, out)
