"""One model, from download to registry, and promotion if the form asks for it."""

# mypy: allow-untyped-decorators

from typing import Any

from kfp import dsl

from lesionseg.kubeflow.cluster import Cluster
from lesionseg.kubeflow.components import one_model as steps
from lesionseg.kubeflow.form import Form


def build(cluster: Cluster, form: Form) -> Any:
    place = cluster.place

    @dsl.pipeline(name="lesionseg-one-model")
    def pipeline(
        state: str,
        mlflow_uri: str = form.mlflow_uri,
        dataset: str = form.dataset,
        source: str = form.source,
        model: str = form.model,
        recipe: str = form.recipe,
        start_from: str = form.start_from,
        epochs: int = form.epochs,
        seed: int = form.seed,
        pretrained: str = form.pretrained,
        name: str = form.name,
        promote: bool = False,
        overrides: str = form.overrides,
        settings: str = form.settings,
        networks: str = form.networks,
    ) -> None:
        """Trains a lesion segmenter and registers it in MLflow.

        Args:
            state: s3://BUCKET/PREFIX, or a mounted folder, for checkpoints, downloads and splits.
            mlflow_uri: The MLflow server, without credentials.
            dataset: demo, isic2016, isic2017, isic2018, ham10000, ph2 or custom.
            source: An s3:// or https:// address, or a mounted path. Empty for the publisher's.
            model: The network, such as convnext-fpn. Empty for that of start_from, or the default.
            recipe: Such as quick, best or paper. Empty for fine-tune with start_from, or else demo.
            start_from: A model to fine-tune: starter, models:/NAME@ALIAS or a mounted bundle.
            epochs: 0 for the recipe's.
            seed: The training's seed.
            pretrained: An s3:// address or path of the encoder's weights, or false. Empty for
                the recipe's.
            name: The registered model's name.
            promote: Whether to make it the champion if it passes the gate.
            overrides: Any other keys of params.yaml, such as {train: {batch_size: 16}}.
            settings: The rest of the study's params.yaml. Every other field beats it.
            networks: The study's own network files, as `lesionseg kubeflow` packed them.
        """
        plan = steps.plan(
            dataset=dataset,
            source=source,
            model=model,
            recipe=recipe,
            start_from=start_from,
            epochs=epochs,
            seed=seed,
            pretrained=pretrained,
            name=name,
            mlflow_uri=mlflow_uri,
            overrides=overrides,
            settings=settings,
            networks=networks,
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
        evaluated = place(evaluate, gpus=gpus).outputs["evaluated"]
        export = steps.export(
            job=jobs["export"], prepared=prepared, trained=trained, evaluated=evaluated
        )
        bundle = place(export).outputs["bundle"]

        register = steps.register(job=jobs["register"], bundle=bundle, evaluated=evaluated)
        version = place(register, cached=False).outputs["Output"]
        with dsl.If(promote == True, "promotion"):  # noqa: E712  (kfp compiles the comparison)
            gate = steps.promote(job=jobs["promote"], version=version, raw=raw, prepared=prepared)
            place(gate, cached=False, holds_datasets=True)

    return pipeline
