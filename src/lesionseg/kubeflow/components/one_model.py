"""The components that make one model."""

# mypy: allow-untyped-decorators

from typing import NamedTuple

from kfp.dsl import HTML, Artifact, Dataset, Input, Markdown, Metrics, Model, Output

from lesionseg.kubeflow.components import component


@component
def plan(
    dataset: str,
    source: str,
    model: str,
    recipe: str,
    start_from: str,
    epochs: int,
    seed: int,
    pretrained: str,
    name: str,
    mlflow_uri: str,
    overrides: str,
    settings: str,
    networks: str,
    state: str,
) -> NamedTuple(  # type: ignore[valid-type]
    "Jobs",
    [
        ("download", str),
        ("prepare", str),
        ("train", str),
        ("evaluate", str),
        ("export", str),
        ("register", str),
        ("promote", str),
    ],
):
    """Checks the form, and notes the code and the source's listing for the cache."""
    fields = dict(locals())
    from collections import namedtuple

    from lesionseg.kubeflow import one_model
    from lesionseg.kubeflow.form import Form

    jobs = one_model.plan(Form(**fields))
    return namedtuple("Jobs", jobs)(**jobs)


@component
def download(job: str, raw: Output[Dataset]) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import one_model

    one_model.download(job, Path(raw.path))


@component
def prepare(
    job: str, raw: Input[Dataset], prepared: Output[Dataset], audit: Output[Metrics]
) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import one_model

    found = one_model.prepare(job, Path(raw.path), Path(prepared.path))
    for split, count in found["counts"].items():
        audit.log_metric(f"{split}_images", count)
    for kind in ("duplicates", "across_splits", "empty_masks"):
        audit.log_metric(kind, len(found[kind]))


@component
def train(
    job: str, gpus: int, prepared: Input[Dataset], trained: Output[Model], summary: Output[Metrics]
) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import one_model

    record = one_model.train(job, gpus, Path(prepared.path), Path(trained.path))
    summary.log_metric("data", record.data.description)
    summary.log_metric("seconds", record.seconds)
    summary.log_metric("network", Path(record.model.name).name)
    summary.log_metric("recipe", record.train.recipe)
    summary.log_metric("folds", record.data.folds)
    if not record.data.folds:  # with folds, the final model has no validation images
        for name, value in max(record.history[::-1], key=lambda row: row["val_jaccard"]).items():
            summary.log_metric(name, value)


@component
def evaluate(
    job: str,
    gpus: int,
    prepared: Input[Dataset],
    trained: Input[Model],
    evaluated: Output[Artifact],
    scores: Output[Metrics],
    overlays: Output[HTML],
) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import one_model
    from lesionseg.tracking.names import flatten

    folders = one_model.folders(prepared=prepared, trained=trained, evaluated=evaluated)
    metrics, page = one_model.evaluate(job, gpus, folders)
    for name, value in flatten(metrics).items():
        if ".ci95." not in name or ".ci95.jaccard." in name:
            scores.log_metric(name, value)
    Path(overlays.path).write_text(page, encoding="utf-8")


@component
def export(
    job: str,
    prepared: Input[Dataset],
    trained: Input[Model],
    evaluated: Input[Artifact],
    bundle: Output[Model],
    card: Output[Markdown],
) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import one_model

    folders = one_model.folders(
        prepared=prepared, trained=trained, evaluated=evaluated, exported=bundle
    )
    Path(card.path).write_text(one_model.export(job, folders), encoding="utf-8")


@component
def register(
    job: str, bundle: Input[Model], evaluated: Input[Artifact], receipt: Output[Artifact]
) -> int:
    from lesionseg.kubeflow import one_model

    folders = one_model.folders(exported=bundle, evaluated=evaluated, registered=receipt)
    return one_model.register(job, folders)


@component
def promote(
    job: str,
    version: int,
    raw: Input[Dataset],
    prepared: Input[Dataset],
    decision: Output[Markdown],
) -> bool:
    """A refusal is a result, not a failure."""
    from pathlib import Path

    from lesionseg.kubeflow import one_model

    promoted, text = one_model.promote(job, version, Path(raw.path), Path(prepared.path))
    print(text)
    Path(decision.path).write_text(text, encoding="utf-8")
    return promoted
