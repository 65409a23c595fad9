"""One thin Kubeflow component per step.

Kubeflow copies only a function's own source into its pod, so each imports what it needs.
"""

from kfp import dsl

# The image holds lesionseg and kfp. Compiling replaces this name with the cluster's.
component = dsl.component(base_image="lesionseg-train", install_kfp_package=False)
