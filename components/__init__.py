"""The steps as Kubeflow components, for pipelines of your own.

Import them from here, or load the YAML files beside this one with
`kfp.components.load_component_from_file`. `plan` writes the `job` that each of the others takes.
"""

from lesionseg.kubeflow.components import one_model, papers

__all__ = ["one_model", "papers"]
