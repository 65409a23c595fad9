"""The commands for a cluster."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lesionseg.cli.options import PARAMS, Out, ParamsFile
from lesionseg.errors import UserError

if TYPE_CHECKING:
    from lesionseg.kubeflow.cluster import Cluster

app = typer.Typer()
kubeflow = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
app.add_typer(kubeflow, name="kubeflow", help="Compile, submit or run the Kubeflow pipelines.")

CLUSTER = Path("pipelines/cluster.yaml")

Name = Annotated[str, typer.Argument(help="one-model or paper-tables.")]
Fields = Annotated[
    list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="The form's fields.")
]
Image = Annotated[str | None, typer.Option(help="The training image.")]
ClusterFile = Annotated[Path, typer.Option("--cluster", help="What to ask of the cluster.")]
FromStudy = Annotated[bool, typer.Option("--study/--no-study", help="Start from its settings.")]


def _cluster(file: Path, image: str | None) -> "Cluster":
    if not (find_spec("kfp") and find_spec("kfp.kubernetes")):
        raise UserError("This needs Kubeflow's SDK. Install lesionseg with its [kubeflow] extra.")
    from lesionseg.kubeflow.cluster import DEFAULTS, Cluster

    return Cluster.read(DEFAULTS if file == CLUSTER and not file.exists() else file, image)


def _settings(file: Path, study: bool) -> Path | None:
    """Outside a study, the form has lesionseg's own defaults."""
    return file if study and (file != PARAMS or file.exists()) else None


@kubeflow.command("compile")
def compile_pipelines(
    image: Image = None,
    cluster_file: ClusterFile = CLUSTER,
    out: Out = CLUSTER.parent,
    components: Annotated[Path | None, typer.Option(help="Also write each step here.")] = None,
    params_file: ParamsFile = PARAMS,
    study: FromStudy = True,
) -> None:
    """Write each pipeline as YAML, for the Kubeflow UI."""
    cluster, params = _cluster(cluster_file, image), _settings(params_file, study)
    from lesionseg.kubeflow import launch
    from lesionseg.kubeflow.cluster import DEFAULTS

    launch.compile_pipelines(cluster, params, out)
    if components:
        launch.compile_components(cluster, components)
    if params and not cluster_file.exists():
        cluster_file.parent.mkdir(exist_ok=True)
        cluster_file.write_bytes(DEFAULTS.read_bytes())
        print(f"Wrote {cluster_file}. Edit it to suit your cluster, then compile again.")


@kubeflow.command()
def submit(
    name: Name,
    host: Annotated[str, typer.Option(help="The Kubeflow Pipelines API. KFP_TOKEN signs in.")],
    form: Fields = None,
    namespace: Annotated[str | None, typer.Option(help="Your profile's namespace.")] = None,
    image: Image = None,
    cluster_file: ClusterFile = CLUSTER,
    params_file: ParamsFile = PARAMS,
    study: FromStudy = True,
) -> None:
    """Start a run on a cluster."""
    cluster, params = _cluster(cluster_file, image), _settings(params_file, study)
    from lesionseg.kubeflow import launch

    launch.submit(name, cluster, form or [], params, host, namespace)


@kubeflow.command()
def run(
    name: Name,
    form: Fields = None,
    image: Annotated[str | None, typer.Option(help="Run each step in a container of this.")] = None,
    out: Out = Path("outputs/kubeflow"),
    params_file: ParamsFile = PARAMS,
    study: FromStudy = True,
) -> None:
    """Run on this machine, with a process or a container for each step."""
    cluster, params = _cluster(CLUSTER, image).on_this_machine(), _settings(params_file, study)
    from lesionseg.kubeflow import launch

    launch.run(launch.build(name, cluster, params), form or [], params, image, out)


@kubeflow.command()
def manifest(
    trainer: Annotated[str, typer.Option(help="Kubeflow Trainer's release: 2.1, 2.2 or 2.3.")],
    form: Fields = None,
    nodes: Annotated[int, typer.Option(min=1, help="Each has cluster.yaml's GPUs.")] = 2,
    name: Annotated[str, typer.Option(help="The job's name.")] = "lesionseg",
    image: Image = None,
    cluster_file: ClusterFile = CLUSTER,
    params_file: ParamsFile = PARAMS,
    study: FromStudy = True,
) -> None:
    """Print a TrainJob that trains one model on several nodes, for `kubectl apply`."""
    cluster, params = _cluster(cluster_file, image), _settings(params_file, study)
    from lesionseg.kubeflow import launch, train_job

    filled = launch.filled_form(cluster, form or [], params)
    print(train_job.manifest(cluster, filled, trainer, nodes, name), end="")


@app.command()
def train_job(
    state: Annotated[str, typer.Option(help="An s3:// prefix, or a folder that all nodes share.")],
    gpus: Annotated[int, typer.Option(help="Fail if a node has fewer.")] = 0,
    networks: Annotated[str, typer.Option(help="As `kubeflow manifest` fills it in.")] = "",
    params_file: ParamsFile = PARAMS,
) -> None:
    """Download, prepare and train on the nodes of a `torchrun`."""
    from lesionseg.kubeflow.training import train_on_nodes
    from lesionseg.system.terminal import say

    say(f"The trained model is in {train_on_nodes(params_file.absolute(), state, gpus, networks)}")
