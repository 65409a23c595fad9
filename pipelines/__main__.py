"""Compile the pipelines for an image, submit one, or run one on this machine."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from kfp import Client, compiler, local
from kfp_server_api import ApiException
from pydantic import TypeAdapter, ValidationError
from urllib3.exceptions import HTTPError

from lesionseg.errors import UserError, unknown
from lesionseg.kubeflow.cluster import Cluster
from lesionseg.kubeflow.pipelines import one_model, papers
from lesionseg.papers.plan import DATASETS
from lesionseg.system.secrets import secret_in

FILE = Path(__file__).with_name("cluster.yaml")
PIPELINES = {"one-model": one_model.build, "paper-tables": papers.build}
_TYPES = {"String": str, "Integer": int, "Boolean": bool}

app = typer.Typer(
    help=__doc__,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Name = Annotated[str, typer.Argument(help=" or ".join(PIPELINES))]
Form = Annotated[list[str], typer.Argument(metavar="KEY=VALUE...", help="The form's fields.")]
Image = Annotated[str | None, typer.Option(help="The training image.")]
ClusterFile = Annotated[Path, typer.Option("--cluster", help="What to ask of the cluster.")]


def _build(name: str, cluster: Cluster) -> Any:
    if name not in PIPELINES:
        raise UserError(unknown("pipeline", name, PIPELINES))
    return PIPELINES[name](cluster)


def _arguments(pipeline: Any, form: list[str]) -> dict[str, Any]:
    fields = pipeline.component_spec.inputs
    arguments: dict[str, Any] = {}
    for key, _, text in (entry.partition("=") for entry in form):
        if key not in fields:
            raise UserError(unknown("field", key, fields))
        # The first step would refuse it too, but only after Kubeflow had recorded it.
        if any(map(secret_in, re.findall(r"\w+://[^\s'\",}]+", text))):
            raise UserError(f"{key}: an address holds a secret. Use `secrets` in cluster.yaml.")
        try:
            arguments[key] = TypeAdapter(_TYPES[fields[key].type]).validate_strings(text)
        except ValidationError as error:
            raise UserError(f"{key}: found '{text}'. {error.errors()[0]['msg']}.") from None
    if "state" not in arguments:
        raise UserError("Give state=s3://BUCKET/PREFIX, or state=FOLDER.")
    return arguments


@app.command("compile")
def compile_all(
    image: Image = None, cluster_file: ClusterFile = FILE, out: Path = FILE.parent
) -> None:
    """Write each pipeline as YAML, for the Kubeflow UI."""
    cluster = Cluster.read(cluster_file, image)
    out.mkdir(parents=True, exist_ok=True)
    for name, build in PIPELINES.items():
        compiler.Compiler().compile(build(cluster), str(out / f"{name}.yaml"))
        print(f"Wrote {out / name}.yaml")


@app.command()
def submit(
    name: Name,
    form: Form,
    host: Annotated[str, typer.Option(help="The Kubeflow Pipelines API. KFP_TOKEN signs in.")],
    namespace: str | None = None,
    image: Image = None,
    cluster_file: ClusterFile = FILE,
) -> None:
    """Start a run on a cluster."""
    pipeline = _build(name, Cluster.read(cluster_file, image))
    arguments = _arguments(pipeline, form)
    try:
        client = Client(host, existing_token=os.environ.get("KFP_TOKEN"), namespace=namespace or "")
        # enable_caching stays unset, because it would overrule the steps that are never cached.
        started = client.create_run_from_pipeline_func(
            pipeline, arguments, experiment_name="lesionseg", namespace=namespace
        )
    except (ApiException, HTTPError, TimeoutError) as error:
        raise UserError(f"{host} did not start the run: {error}") from None
    print(f"Started the run {started.run_id}")


@app.command()
def run(
    name: Name,
    form: Form,
    image: Annotated[str | None, typer.Option(help="Run each step in a container of this.")] = None,
    out: Path = Path("outputs/kubeflow"),
) -> None:
    """Run on this machine, with a process or a container for each step."""
    pipeline = _build(name, Cluster.read(FILE, image).on_this_machine())
    arguments = _arguments(pipeline, form)
    folders = []
    if "://" not in arguments["state"]:
        state = Path(arguments["state"]).resolve()
        state.mkdir(parents=True, exist_ok=True)
        arguments["state"] = str(state)
        folders.append(state)
    # The steps run in folders of their own.
    for key in ("source", "pretrained", *DATASETS):
        if arguments.get(key) and Path(arguments[key]).exists():
            path = Path(arguments[key]).resolve()
            arguments[key] = str(path)
            folders.append(path if path.is_dir() else path.parent)
    runner = _containers(set(folders)) if image else local.SubprocessRunner(use_venv=False)
    local.init(runner, pipeline_root=str(out.resolve()))
    try:
        pipeline(**arguments)
    except (RuntimeError, ValueError) as error:  # the second follows a killed container
        raise UserError(f"{error} The cause is above.") from None


def _containers(folders: set[Path]) -> local.DockerRunner:
    from docker.types import Mount

    return local.DockerRunner(
        environment={k: v for k, v in os.environ.items() if k.startswith(("AWS_", "MLFLOW_"))},
        mounts=[Mount(str(folder), str(folder), "bind") for folder in folders],
        network_mode="host",  # compose.yaml's servers listen on localhost
        user=f"{os.getuid()}:{os.getgid()}",  # so that the outputs are this user's
        shm_size="2g",
    )


if __name__ == "__main__":
    try:
        app()
    except UserError as error:
        sys.exit(f"Error: {error}")
