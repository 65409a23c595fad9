"""The papers' tables, fanned out over the experiments in papers/experiments.yaml."""

# mypy: allow-untyped-decorators

from typing import Any

from kfp import dsl

from lesionseg.kubeflow.cluster import Cluster
from lesionseg.kubeflow.components import papers as steps
from lesionseg.papers.plan import DATASETS


def build(cluster: Cluster) -> Any:
    place = cluster.place

    @dsl.pipeline(name="lesionseg-paper-tables")
    def pipeline(
        state: str,
        mlflow_uri: str = "",
        budget: str = "smoke",
        seeds: int = 1,
        tables: str = "",
        isic2016: str = "",
        isic2017: str = "",
        isic2018: str = "",
        ph2: str = "",
        overrides: str = "",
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
        trainable = {name: artifact for name, artifact in data.items() if name != "ph2"}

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
