"""The components that make the papers' tables."""

# mypy: allow-untyped-decorators

from typing import List  # noqa: UP035  (kfp reads these annotations, and only these)

from kfp.dsl import HTML, Artifact, Dataset, Input, Markdown, Model, Output

from lesionseg.kubeflow.components import component


@component
def plan(
    budget: str,
    seeds: int,
    tables: str,
    isic2016: str,
    isic2017: str,
    isic2018: str,
    ph2: str,
    mlflow_uri: str,
    overrides: str,
    state: str,
    settings: str,
    networks: str,
) -> str:
    """Checks the form, and notes the code and the sources' listings for the cache."""
    from lesionseg.kubeflow import papers

    sources = {"isic2016": isic2016, "isic2017": isic2017, "isic2018": isic2018, "ph2": ph2}
    datasets = {name: {"source": source or None} for name, source in sources.items()}
    form = {"budget": budget, "seeds": seeds, "datasets": datasets}
    return papers.plan(form, overrides, tables, mlflow_uri, state, settings, networks)


@component
def trainings(job: str, job_file: Output[Artifact]) -> List[str]:  # noqa: UP006
    """Feeds the loop, as kfp.local needs: a return value to loop over, and the rest as files."""
    import json
    from pathlib import Path

    Path(job_file.path).write_text(job)
    return json.loads(job)["trainings"]


@component
def prepare(job: str, dataset: str, prepared: Output[Dataset]) -> None:
    """Downloads a dataset and prepares it at each input size, if the tables need it."""
    from pathlib import Path

    from lesionseg.kubeflow import papers

    papers.prepare(job, dataset, Path(prepared.path))


@component
def train(
    job: Input[Artifact],
    training: str,
    gpus: int,
    isic2016: Input[Dataset],
    isic2017: Input[Dataset],
    isic2018: Input[Dataset],
    trained: Output[Model],
) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import papers

    inputs = [Path(artifact.path) for artifact in (isic2016, isic2017, isic2018)]
    papers.train(Path(job.path).read_text(), training, gpus, inputs, Path(trained.path))


@component
def evaluate(
    job: Input[Artifact],
    training: str,
    gpus: int,
    trained: Input[Model],
    isic2016: Input[Dataset],
    isic2017: Input[Dataset],
    isic2018: Input[Dataset],
    ph2: Input[Dataset],
    scores: Output[Artifact],
) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import papers

    inputs = [Path(artifact.path) for artifact in (trained, isic2016, isic2017, isic2018, ph2)]
    papers.score(Path(job.path).read_text(), training, gpus, inputs, Path(scores.path))


@component
def report(
    job: str,
    scores: Input[List[Artifact]],  # noqa: UP006
    isic2016: Input[Dataset],
    isic2017: Input[Dataset],
    isic2018: Input[Dataset],
    ph2: Input[Dataset],
    files: Output[Artifact],
    tables: Output[Markdown],
    page: Output[HTML],
) -> None:
    from pathlib import Path

    from lesionseg.kubeflow import papers

    inputs = [Path(artifact.path) for artifact in (*scores, isic2016, isic2017, isic2018, ph2)]
    markdown, html = papers.report(job, inputs, Path(files.path))
    Path(tables.path).write_text(markdown, encoding="utf-8")
    Path(page.path).write_text(html or "<p>The report needs all the tables.</p>", encoding="utf-8")
