"""The manifest of a TrainJob, which trains one model on several nodes under Kubeflow Trainer."""

import re
from typing import Any

import yaml

from lesionseg.errors import UserError, unknown
from lesionseg.kubeflow.cluster import Cluster
from lesionseg.kubeflow.form import Form
from lesionseg.kubeflow.values import Values, without_nulls

TRAINERS = ("2.1", "2.2", "2.3")


def manifest(cluster: Cluster, form: Form, trainer: str, nodes: int, name: str) -> str:
    """A ConfigMap with the settings, and the job, as YAML for `kubectl apply`."""
    if trainer not in TRAINERS:
        raise UserError(unknown("release of Kubeflow Trainer", trainer, TRAINERS))
    # A pod's host name is this, `-node-0-` and its number, within Kubernetes' 63 characters.
    if not re.fullmatch(r"[a-z]([-a-z0-9]{0,42}[a-z0-9])?", name):
        raise UserError(f"--name: found '{name}'. Use up to 44 of a-z, 0-9 and '-', as in my-job.")
    config_map = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": f"{name}-params"},
        "data": {"params.yaml": _yaml(without_nulls(form.values()))},
    }
    job = {
        "apiVersion": "trainer.kubeflow.org/v1alpha1",
        "kind": "TrainJob",
        "metadata": {"name": name},
        "spec": {
            "runtimeRef": {"name": "torch-distributed"},
            "trainer": _trainer(cluster, form, nodes),
            **_changes_to_the_runtime(_pod(cluster, f"{name}-params"), trainer),
        },
    }
    heading = (
        f"# For Kubeflow Trainer {trainer}, by `lesionseg kubeflow manifest`. You may edit it."
    )
    return f"{heading}\n{_yaml(config_map, job)}"


def _trainer(cluster: Cluster, form: Form, nodes: int) -> Values:
    gpus, needs = cluster.gpu.count, cluster.training
    options = {"--params": "/config/params.yaml", "--state": form.state, "--gpus": str(gpus)}
    options |= {"--networks": form.networks} if form.networks else {}
    limits = {"cpu": str(needs.cpus), "memory": needs.memory}
    secrets = [
        {"name": key, "valueFrom": {"secretKeyRef": {"name": name, "key": key, "optional": True}}}
        for name, keys in cluster.secrets.items()
        for key in keys
    ]
    return {
        "image": cluster.image,
        # The Trainer tells torchrun of the other nodes through its environment.
        "command": ["torchrun", "--module", "lesionseg", "train-job"],
        "args": [word for option in options.items() for word in option],
        "numNodes": nodes,
        "numProcPerNode": gpus or 1,
        "resourcesPerNode": {
            "requests": {"ephemeral-storage": cluster.disk.datasets},
            "limits": limits | ({cluster.gpu.resource: str(gpus)} if gpus else {}),
        },
        "env": [{"name": "OMP_NUM_THREADS", "value": needs.threads(gpus)}, *secrets],
    }


def _pod(cluster: Cluster, config_map: str) -> Values:
    shared = {"medium": "Memory", "sizeLimit": cluster.training.shared_memory}
    volumes: dict[str, Values] = {
        "/dev/shm": {"name": "shm", "emptyDir": shared},
        "/config": {"name": "config", "configMap": {"name": config_map}},
    }
    for claim, folder in cluster.volumes.items():
        volumes[folder] = {"name": claim, "persistentVolumeClaim": {"claimName": claim}}
    mounts = [{"name": volume["name"], "mountPath": path} for path, volume in volumes.items()]
    placement = cluster.placement(cluster.gpu.count)
    return {
        # Istio's sidecar comes between the nodes, which then wait for each other for ever.
        "metadata": {"labels": {"sidecar.istio.io/inject": "false"}},
        "spec": {
            "imagePullSecrets": [{"name": name} for name in cluster.image_pull_secrets],
            "nodeSelector": placement.node_selector,
            "tolerations": [each.model_dump(exclude_none=True) for each in placement.tolerations],
            "volumes": list(volumes.values()),
            "containers": [{"name": "node", "volumeMounts": mounts}],
        },
    }


def _changes_to_the_runtime(pod: Values, trainer: str) -> Values:
    """A runtime of our own would suit every release, but a Kubeflow user may not make one."""
    if trainer == "2.1":
        return {"podTemplateOverrides": [{"targetJobs": [{"name": "node"}], **pod}]}
    jobs = [{"name": "node", "template": {"spec": {"template": pod}}}]
    runtime = {"template": {"spec": {"replicatedJobs": jobs}}}
    return {"runtimePatches": [{"manager": "lesionseg/manifest", "trainingRuntimeSpec": runtime}]}


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]  # PyYAML ships no types
    """Of YAML 1.1, as kubectl reads it. The settings stay readable, as a block."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def _yaml(*documents: Values) -> str:
    return yaml.dump_all(
        documents, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=100
    )
