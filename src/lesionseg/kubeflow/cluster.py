"""cluster.yaml, and applying it to a pipeline's tasks."""

from pathlib import Path
from typing import Literal

from kfp import dsl, kubernetes
from pydantic import ByteSize, Field, TypeAdapter

from lesionseg.config import read_yaml, validated
from lesionseg.errors import UserError
from lesionseg.schema import Section

DEFAULTS = Path(__file__).with_name("cluster.yaml")
_QUANTITY = r"^[1-9]\d*(Mi|Gi)$"
# Kubeflow counts this from the first attempt, and would stop a retry after one hour.
_RETRY_WINDOW = "720h"


class Toleration(Section):
    key: str | None = None
    operator: Literal["Equal", "Exists"] = "Equal"
    value: str | None = None
    effect: Literal["NoExecute", "NoSchedule", "PreferNoSchedule"] | None = None


class Placement(Section):
    node_selector: dict[str, str] = {}
    tolerations: list[Toleration] = []


class Gpu(Placement):
    resource: str
    count: int = Field(ge=0)


class Resources(Section):
    cpus: int = Field(ge=1)
    memory: str = Field(pattern=_QUANTITY)
    shared_memory: str = Field(pattern=_QUANTITY)

    def threads(self, gpus: int | None) -> str:
        """For each process. torch would start one for each of the node's cores."""
        return str(max(1, self.cpus // (gpus or 1)))


class Disk(Section):
    datasets: str = Field(default="30Gi", pattern=_QUANTITY)
    other: str = Field(default="10Gi", pattern=_QUANTITY)


class Cluster(Placement):
    image: str = "lesionseg-train:latest"
    image_pull_secrets: list[str] = []
    gpu: Gpu
    training: Resources
    other: Resources
    disk: Disk = Disk()
    retries: int = Field(ge=0)
    retry_policy: Literal["Always", "OnFailure", "OnError"] | None = None
    parallelism: int = Field(ge=1)
    secrets: dict[str, list[str]] = {}
    volumes: dict[str, str] = {}
    is_local: bool = Field(False, exclude=True)

    @classmethod
    def read(cls, file: Path, image: str | None = None) -> "Cluster":
        if not file.is_file():
            raise UserError(f"{file} is missing. `lesionseg kubeflow compile` writes one to edit.")
        cluster = validated(cls, read_yaml(file), file)
        return cluster.model_copy(update={"image": image or cluster.image})

    def on_this_machine(self) -> "Cluster":
        """For kfp.local, which knows nothing of Kubernetes. Steps use a GPU if they see one."""
        gpu = self.gpu.model_copy(update={"count": 0})
        return self.model_copy(update={"is_local": True, "gpu": gpu, "parallelism": 1})

    @property
    def evaluation_gpus(self) -> int:
        return min(1, self.gpu.count)

    def placement(self, gpus: int | None) -> Placement:
        added = self.gpu if gpus else Placement()
        return Placement(
            node_selector=self.node_selector | added.node_selector,
            tolerations=self.tolerations + added.tolerations,
        )

    def place(
        self,
        task: dsl.PipelineTask,
        *,
        gpus: int | None = None,
        cached: bool = True,
        holds_datasets: bool = False,
    ) -> dsl.PipelineTask:
        """`gpus` is given, even as 0, for training and evaluation."""
        task.set_container_image(self.image).set_caching_options(cached)
        if self.is_local:
            return task
        needs = self.other if gpus is None else self.training
        task.set_cpu_request(str(needs.cpus)).set_cpu_limit(str(needs.cpus))
        task.set_memory_request(needs.memory).set_memory_limit(needs.memory)
        task.set_env_variable("OMP_NUM_THREADS", needs.threads(gpus))
        task.set_retry(self.retries, "30s", 2, _RETRY_WINDOW, self.retry_policy)
        kubernetes.empty_dir_mount(task, "shm", "/dev/shm", "Memory", needs.shared_memory)
        kubernetes.set_image_pull_policy(task, "Always")
        if self.image_pull_secrets:
            kubernetes.set_image_pull_secrets(task, self.image_pull_secrets)
        if gpus:
            task.set_accelerator_type(self.gpu.resource).set_accelerator_limit(gpus)
        else:
            # Pipelines has no field for disk, but puts any resource named here into the pod's
            # limits, and so into its requests. A volume of its own would belong to root.
            disk = self.disk.datasets if holds_datasets else self.disk.other
            size = TypeAdapter(ByteSize).validate_python(f"{disk}B")
            task.set_accelerator_type("ephemeral-storage").set_accelerator_limit(int(size))
        for label, value in self.placement(gpus).node_selector.items():
            kubernetes.add_node_selector(task, label, value)
        for toleration in self.placement(gpus).tolerations:
            kubernetes.add_toleration(task, **toleration.model_dump())
        for secret, keys in self.secrets.items():
            kubernetes.use_secret_as_env(task, secret, {key: key for key in keys}, optional=True)
        for claim, folder in self.volumes.items():
            kubernetes.mount_pvc(task, claim, folder)
        return task
