"""Each step as a Kubeflow component."""
