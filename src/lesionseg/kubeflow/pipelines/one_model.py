"""One model, from download to registry, and promotion if the form asks for it."""

# mypy: allow-untyped-decorators

from typing import Any

from kfp import dsl

from lesionseg.kubeflow.cluster import Cluster
from lesionseg.kubeflow.components import one_model as steps


def build(cluster: Cluster) -> Any:
    place = cluster.place

    @dsl.pipeline(name="lesionseg-one-model")
    def pipeline(
        state: str,
        mlflow_uri: str = "",
        dataset: str = "demo",
        source: str = "",
        model: str = "res-cdd-net",
        recipe: str = "demo",
        epochs: int = 0,
        seed: int = 0,
        pretrained: str = "",
        name: str = "lesionseg",
        promote: bool = False,
        overrides: str = "",
    ) -> None:
        """Trains a lesion segmenter and registers it in MLflow.

        Args:
            state: s3://BUCKET/PREFIX, or a mounted folder, for checkpoints, downloads and splits.
            mlflow_uri: The MLflow server, without credentials.
            dataset: demo, isic2016, isic2017, isic2018, ph2 or custom.
            source: An s3:// or https:// address, or a mounted path. Empty for the publisher's.
            model: The network, such as convnext-fpn, res-cdd-net or msfa-net.
            recipe: demo, quick, best, paper or msfa-paper.
            epochs: 0 for the recipe's.
            seed: The training's seed.
            pretrained: An s3:// address or path of the encoder's weights, or false. Empty for
                the recipe's.
            name: The registered model's name.
            promote: Whether to make it the champion if it passes the gate.
            overrides: Any other keys of params.yaml, such as {train: {batch_size: 16}}.
        """
        plan = steps.plan(
            dataset=dataset,
            source=source,
            model=model,
            recipe=recipe,
            epochs=epochs,
            seed=seed,
            pretrained=pretrained,
            name=name,
            mlflow_uri=mlflow_uri,
            overrides=overrides,
            state=state,
        )
        jobs = place(plan, cached=False).outputs
        raw = place(steps.download(job=jobs["download"]), holds_datasets=True).outputs["raw"]
        prepare = steps.prepare(job=jobs["prepare"], raw=raw)
        prepared = place(prepare, holds_datasets=True).outputs["prepared"]

        gpus = cluster.gpu.count
        train = steps.train(job=jobs["train"], gpus=gpus, prepared=prepared)
        trained = place(train, gpus=gpus).outputs["trained"]
        gpus = cluster.evaluation_gpus
        evaluate = steps.evaluate(
            job=jobs["evaluate"], gpus=gpus, prepared=prepared, trained=trained
        )
        evidence = {
            "trained": trained,
            "evaluated": place(evaluate, gpus=gpus).outputs["evaluated"],
        }
        export = steps.export(job=jobs["export"], prepared=prepared, **evidence)
        bundle = place(export).outputs["bundle"]

        register = steps.register(job=jobs["register"], bundle=bundle, **evidence)
        version = place(register, cached=False).outputs["Output"]
        with dsl.If(promote == True, "promotion"):  # noqa: E712  (kfp compiles the comparison)
            gate = steps.promote(job=jobs["register"], version=version, raw=raw, prepared=prepared)
            place(gate, cached=False, holds_datasets=True)

    return pipeline
