"""Compiling the pipelines, submitting one to a cluster, and running one on this machine."""

import os
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from kfp import Client, compiler, local
from kfp.dsl.python_component import PythonComponent
from kfp_server_api import ApiException
from pydantic import TypeAdapter, ValidationError
from urllib3.exceptions import HTTPError

from lesionseg.errors import UserError, unknown
from lesionseg.kubeflow import networks
from lesionseg.kubeflow.cluster import Cluster
from lesionseg.kubeflow.components import one_model as steps
from lesionseg.kubeflow.form import Form
from lesionseg.kubeflow.pipelines import one_model, papers
from lesionseg.kubeflow.values import Values, one_line, overridden, texts_in
from lesionseg.papers.plan import DATASETS
from lesionseg.study import Study
from lesionseg.system.secrets import secret_in

PIPELINES = ("one-model", "paper-tables")
_TYPES = {"String": str, "Integer": int, "Boolean": bool}
_PLACES = ("source", "pretrained", "start_from", *DATASETS)  # the keys that may hold a path


def build(name: str, cluster: Cluster, params: Path | None) -> Any:
    """The pipeline, whose form has the study's settings as its defaults."""
    if name not in PIPELINES:
        raise UserError(unknown("pipeline", name, PIPELINES))
    # kfp looks up the source of the whole call stack for each setting of each pod, which can take
    # seconds. A new thread's stack is short.
    with ThreadPoolExecutor(1) as thread:
        if name == "one-model":
            form = Form.read(params) if params else Form()
            return thread.submit(one_model.build, cluster, form).result()
        return thread.submit(papers.build, cluster, params and params.parent).result()


def compile_pipelines(cluster: Cluster, params: Path | None, out: Path) -> None:
    for name in PIPELINES:
        pipeline = build(name, cluster, params)
        _write(pipeline, out / f"{name}.yaml")
        for _, key, path in _local_paths(_parsed(_defaults(pipeline)), params):
            print(f"  Pods cannot read {path}, so give `{key}` an address when you start a run.")


def compile_components(cluster: Cluster, out: Path) -> None:
    for name, step in vars(steps).items():
        if isinstance(step, PythonComponent):
            step.component_spec.implementation.container.image = cluster.image
            _write(step, out / f"{name}.yaml")


def _write(compiled: Any, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    compiler.Compiler().compile(compiled, str(file))
    print(f"Wrote {file}")


def submit(
    name: str,
    cluster: Cluster,
    form: list[str],
    params: Path | None,
    host: str,
    namespace: str | None,
) -> None:
    fields = _for_cluster(build(name, cluster, params), form, params)
    # Kubeflow also shows the defaults, and the study's may hold a path that `form` replaces.
    pipeline = build(name, cluster, None)
    warnings.filterwarnings("ignore", "This client only works with")  # it says so to everyone
    try:
        client = Client(host, existing_token=os.environ.get("KFP_TOKEN"), namespace=namespace or "")
        # enable_caching stays unset, because it would overrule the steps that are never cached.
        started = client.create_run_from_pipeline_func(
            pipeline, fields, experiment_name="lesionseg", namespace=namespace
        )
    except (ApiException, HTTPError, TimeoutError) as error:
        raise UserError(f"{host} did not start the run: {error}") from None
    if not started.run_id:  # the SDK takes any page for an answer
        raise UserError(
            f"{host} did not start the run, and may have answered with a page to sign in. Check "
            "KFP_TOKEN, and that --host is the Pipelines API, which often ends in /pipeline."
        )
    print(f"Started the run {started.run_id}")


def filled_form(cluster: Cluster, form: list[str], params: Path | None) -> Form:
    return _one_model_form(_for_cluster(build("one-model", cluster, params), form, params))


def _for_cluster(pipeline: Any, form: list[str], params: Path | None) -> Values:
    """Every field, once it is clear that pods can use them."""
    fields = _filled(pipeline, form)
    if not fields.get("state", "").startswith(("s3://", "/")):
        raise UserError("Give state=s3://BUCKET/PREFIX, or state=/FOLDER on a mounted volume.")
    for holder, key, path in _local_paths(_in_effect(fields), params):
        if not Path(holder[key]).is_absolute():  # an absolute one may be on a volume too
            raise UserError(
                f"{key}: {path} is on this machine, where pods cannot read it. Copy it to S3 or "
                "to a volume, and give that address or absolute path."
            )
    return fields


def run(pipeline: Any, form: list[str], params: Path | None, image: str | None, out: Path) -> None:
    # A study lends its splits, downloads and registry, so that the result is that of `dvc repro`.
    home = str(Study.of(params).root) if params else ".lesionseg/kubeflow"
    fields, folders = _parsed({"state": home} | _filled(pipeline, form)), set()
    # The steps run in folders of their own.
    if "://" not in fields["state"]:
        folders.add(state := Path(fields["state"]).resolve())
        state.mkdir(parents=True, exist_ok=True)
        fields["state"] = str(state)
    for holder, key, path in _local_paths(fields, params):
        holder[key] = str(path)
        folders.add(path if path.is_dir() else path.parent)
    if not image and "python3" in str([fields, out.resolve()]):
        raise UserError(
            "Kubeflow's local runner rewrites the word 'python3' in every path and field, and one "
            "of this run's holds it. Rename that folder or value, or give --image."
        )
    runner = _containers(folders) if image else local.SubprocessRunner(use_venv=False)
    local.init(runner, pipeline_root=str(out.resolve()))
    warnings.filterwarnings("ignore", ".*non-Python base image")  # a process uses no image
    try:
        pipeline(**{key: one_line(v) if isinstance(v, dict) else v for key, v in fields.items()})
    except (RuntimeError, ValueError) as error:  # the second follows a killed container
        raise UserError(f"{error} The cause is above.") from None
    print(f"Each step's outputs are in the newest folder of {out}.")


def _defaults(pipeline: Any) -> Values:
    inputs = pipeline.component_spec.inputs
    given = ((key, field) for key, field in inputs.items() if field.default is not None)
    return {key: _TYPES[field.type](field.default) for key, field in given}


def _filled(pipeline: Any, form: list[str]) -> Values:
    """The defaults, and over them each KEY=VALUE of `form`."""
    inputs, fields = pipeline.component_spec.inputs, _defaults(pipeline)
    for key, equals, text in (entry.partition("=") for entry in form):
        # The first step would refuse it too, but only after Kubeflow had recorded it.
        addresses = re.findall(r"\w+://[^\s'\",}]+", re.sub(r"[][]", "", key + equals + text))
        if any(map(secret_in, addresses)):
            raise UserError("An address in the form holds a secret. Use `secrets` in cluster.yaml.")
        if key not in inputs:
            raise UserError(unknown("field", key, inputs))
        if not equals:
            raise UserError(f"{key} has no value. Write {key}=VALUE, with no space around '='.")
        try:
            fields[key] = TypeAdapter(_TYPES[inputs[key].type]).validate_strings(text)
        except ValidationError as error:
            raise UserError(f"{key}: found '{text}'. {error.errors()[0]['msg']}.") from None
    if "networks" in fields:
        fields["networks"] = networks.packed(_in_effect(fields))
    return fields


def _one_model_form(fields: Values) -> Form:
    return Form(**{key: value for key, value in fields.items() if key != "promote"})


def _in_effect(fields: Values) -> Values:
    """The settings that a form comes to, without those that other fields beat."""
    return _one_model_form(fields).values() if "promote" in fields else _parsed(fields)


def _parsed(fields: Values) -> Values:
    """With the fields that hold YAML read."""
    return {
        key: overridden({}, value, key) if key in ("settings", "overrides") else value
        for key, value in fields.items()
    }


def _local_paths(values: object, params: Path | None) -> Iterator[tuple[Values, str, Path]]:
    """Each setting that names something on this machine: its section, its key and the place."""
    study = Study.of(params) if params else Study(Path.cwd())
    for holder, key, text in texts_in(values):
        is_place = key in _PLACES and text not in ("", "starter")
        if is_place and os.path.exists(path := study.resolve(text)):
            yield holder, key, path.resolve()


def _containers(folders: set[Path]) -> local.DockerRunner:
    from docker.types import Mount

    ours = ("AWS_", "MLFLOW_", "LESIONSEG_TOKEN", "LESIONSEG_PUBLIC_S3_URL")
    return local.DockerRunner(
        environment={name: value for name, value in os.environ.items() if name.startswith(ours)},
        mounts=[Mount(str(folder), str(folder), "bind") for folder in folders],
        network_mode="host",  # compose.yaml's servers listen on localhost
        user=f"{os.getuid()}:{os.getgid()}",  # so that the outputs are this user's
        shm_size="2g",
    )
