"""The stages of pipelines/papers/dvc.yaml. Most run the usual steps, once per experiment."""
