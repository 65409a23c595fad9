"""Model versions in MLflow's registry."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from lesionseg.errors import UserError
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.system.files import exclusive, staged_folder
from lesionseg.tracking.client import Connection

_HASH_TAG = "bundle_hash"
_LONGEST_DESCRIPTION = 5000
_BUNDLE = "data/bundle"  # within the MLflow model
_ADDRESS = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d+))")


def register_bundle(
    client: MlflowClient,
    name: str,
    bundle: Bundle,
    run_id: str,
    tags: Mapping[str, str],
    card: str,
) -> ModelVersion:
    """The version that holds this bundle. It is made last, so one that exists is whole."""
    try:
        client.create_registered_model(
            name, description="Outlines skin lesions. Research software, not a medical device."
        )
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    if found := client.search_model_versions(
        f"name = '{name}' AND tags.{_HASH_TAG} = '{bundle.hash}'"
    ):
        return found[0]

    place = f"models/{bundle.hash[:16]}"
    for path in (bundle.folder / layout.MANIFEST, *map(bundle.file, layout.FILES)):
        client.log_artifact(run_id, str(path), f"{place}/{_BUNDLE}")
    with tempfile.TemporaryDirectory() as folder:
        from lesionseg.tracking.packaging import write_model  # fetching does without its imports

        write_model(Path(folder), _BUNDLE)
        Path(folder, "MODEL_CARD.md").write_text(card, encoding="utf-8")
        client.log_artifacts(run_id, folder, place)
    source = f"{client.get_run(run_id).info.artifact_uri}/{place}"
    return client.create_model_version(
        name,
        source,
        run_id,
        {**tags, _HASH_TAG: bundle.hash},
        description=card[:_LONGEST_DESCRIPTION],
    )


def fetch_bundle(connection: Connection, address: str) -> Bundle:
    """The bundle at `models:/NAME@ALIAS` or `models:/NAME/VERSION`. The study keeps a copy."""
    parts = _ADDRESS.fullmatch(address)
    if parts is None:
        raise UserError(
            f"'{address}' is not of the form models:/NAME@ALIAS or models:/NAME/VERSION."
        )
    connection.require_registry()
    with connection.client() as client:
        if parts["alias"]:
            version = client.get_model_version_by_alias(parts["name"], parts["alias"])
        else:
            version = client.get_model_version(parts["name"], parts["version"])
        digest = version.tags.get(_HASH_TAG, "")
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise UserError(f"{address} was not registered by lesionseg.")
        folder, name = connection.study.state / "models" / digest[:16], Path(_BUNDLE).name
        with exclusive(folder.parent, wait=True):
            with suppress(UserError):  # the copy is missing or damaged
                return _whole_bundle(folder / name, digest)
            from mlflow.artifacts import download_artifacts

            with staged_folder(folder, [name]) as partial:
                download_artifacts(
                    f"{version.source}/{_BUNDLE}",
                    dst_path=str(partial),
                    tracking_uri=connection.uri,
                )
            try:
                return _whole_bundle(folder / name, digest)
            except UserError as error:
                raise UserError(f"{address} is damaged in the registry: {error}") from None


def _whole_bundle(folder: Path, digest: str) -> Bundle:
    bundle = Bundle.open(folder)
    if bundle.hash != digest:
        raise UserError(f"{folder} is not the bundle that was registered.")
    for name in layout.FILES:
        bundle.file(name)
    return bundle
