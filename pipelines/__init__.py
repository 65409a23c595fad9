"""The Kubeflow pipelines. `python -m pipelines --help` lists the commands."""
