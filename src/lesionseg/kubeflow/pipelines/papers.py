"""The papers' tables, fanned out over the experiments in papers/experiments.yaml."""

# mypy: allow-untyped-decorators

from pathlib import Path
from typing import Any

from kfp import dsl

from lesionseg.kubeflow.cluster import Cluster
from lesionseg.kubeflow.components import papers as steps
from lesionseg.kubeflow.networks import packed
from lesionseg.kubeflow.values import Values, one_line
from lesionseg.papers.plan import DATASETS, FOLDER, TEMPLATE, TRAINED_ON, Plan, read_files


def _defaults(study: Path | None) -> Values:
    """The form that says what the study's own pipelines/papers does, if it has that folder."""
    shipped = read_files(TEMPLATE)
    files = Plan.of_study(study).files if study and (study / FOLDER).is_dir() else shipped
    given, rows = files["params"], files["experiments"]
    datasets = {name: (given.get("datasets") or {}).get(name) or {} for name in DATASETS}
    form = {name: dataset.get("source") or "" for name, dataset in datasets.items()}
    form |= {key: given.get(key) or shipped["params"][key] for key in ("budget", "seeds")}
    # Pods prepare only the papers' datasets, and cannot read this machine's files.
    rest = {
        "params": shipped["params"]
        | {"budgets": given["budgets"]}
        | {"datasets": {name: dataset | {"source": None} for name, dataset in datasets.items()}},
        "experiments": rows
        | {
            "tables": {n: t for n, t in (rows.get("tables") or {}).items() if t["data"] in DATASETS}
        },
        "published": files["published"],
    }
    changed = {name: values for name, values in rest.items() if values != shipped[name]}
    return form | {"settings": one_line(changed) if changed else "", "networks": packed(changed)}


def build(cluster: Cluster, study: Path | None) -> Any:
    place, form = cluster.place, _defaults(study)

    @dsl.pipeline(name="lesionseg-paper-tables")
    def pipeline(
        state: str,
        mlflow_uri: str = "",
        budget: str = form["budget"],
        seeds: int = form["seeds"],
        tables: str = "",
        isic2016: str = form["isic2016"],
        isic2017: str = form["isic2017"],
        isic2018: str = form["isic2018"],
        ph2: str = form["ph2"],
        overrides: str = "",
        settings: str = form["settings"],
        networks: str = form["networks"],
    ) -> None:
        """Builds the tables of Res-CDD-Net and MSFA-Net.

        Args:
            state: s3://BUCKET/PREFIX, or a mounted folder, for checkpoints and downloads.
            mlflow_uri: The MLflow server, without credentials.
            budget: smoke, cpu or paper.
            seeds: How many times each experiment is trained.
            tables: Such as res-cdd-table-8, msfa-table-1. Empty for all, and the report.
            isic2016: Its source. Empty for the publisher's.
            isic2017: Its source. Empty for the publisher's.
            isic2018: Its source. Empty for the publisher's.
            ph2: Its source. Empty to leave it out.
            overrides: Any other keys of papers/params.yaml, and further rows under `experiments`.
            settings: The study's own rows and budgets. `lesionseg kubeflow` fills this in.
            networks: The study's own network files. `lesionseg kubeflow` fills this in.
        """
        plan = steps.plan(
            budget=budget,
            seeds=seeds,
            tables=tables,
            isic2016=isic2016,
            isic2017=isic2017,
            isic2018=isic2018,
            ph2=ph2,
            mlflow_uri=mlflow_uri,
            overrides=overrides,
            state=state,
            settings=settings,
            networks=networks,
        )
        job = place(plan, cached=False).output
        work = place(steps.trainings(job=job)).outputs
        trainings, job_file = work["Output"], work["job_file"]
        data = {
            name: place(
                steps.prepare(job=job, dataset=name).set_display_name(f"prepare {name}"),
                holds_datasets=True,
            ).output
            for name in DATASETS
        }
        trainable = {name: data[name] for name in TRAINED_ON}

        with dsl.ParallelFor(trainings, parallelism=cluster.parallelism) as training:
            gpus = cluster.gpu.count
            train = steps.train(job=job_file, training=training, gpus=gpus, **trainable)
            trained = place(train, gpus=gpus).output
            gpus = cluster.evaluation_gpus
            evaluate = steps.evaluate(
                job=job_file, training=training, gpus=gpus, trained=trained, **data
            )
            scores = place(evaluate, gpus=gpus).output
        place(steps.report(job=job, scores=dsl.Collected(scores), **data))

    return pipeline
