"""Model versions in MLflow's registry."""

import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from lesionseg.errors import UserError
from lesionseg.inference.bundle import MANIFEST, Bundle
from lesionseg.records import Record
from lesionseg.system.files import exclusive, hash_json, staged_folder
from lesionseg.tracking.aliases import CHAMPION, version_of
from lesionseg.tracking.client import Connection

RECEIPT = "receipt.json"
_HASH_TAG = "bundle_hash"
_STORED_TAG = "stored_hash"  # of the copy without names, where the bundle had some
_LONGEST_DESCRIPTION = 5000
_BUNDLE = "data/bundle"  # within the MLflow model
_ADDRESS = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d+))")


class Receipt(Record):
    """What `register` did. It travels with an experiment, and so names the workspace's model."""

    name: str
    version: int
    alias: str
    run_id: str
    bundle_hash: str
    registry: str
    is_export: bool = True  # whether the bundle was the study's outputs/export


def find_version(client: MlflowClient, name: str, bundle_hash: str) -> ModelVersion | None:
    found = client.search_model_versions(f"tags.{_HASH_TAG} = '{bundle_hash}'")
    return next((version for version in found if version.name == name), None)


def add_version(
    client: MlflowClient,
    name: str,
    bundle: Bundle,
    run_id: str,
    tags: Mapping[str, str],
    card: str,
) -> ModelVersion:
    """The version is made last, so one that exists is whole."""
    # Fetching does without these imports.
    from lesionseg.tracking.packaging import write_model
    from lesionseg.tracking.privacy import without_names

    try:
        client.create_registered_model(
            name, description="Outlines skin lesions. Research software, not a medical device."
        )
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    place = f"models/{hash_json([name, bundle.hash])[:16]}"
    with tempfile.TemporaryDirectory() as temporary:
        stored, model = without_names(bundle, Path(temporary, "bundle")), Path(temporary, "model")
        for path in (stored.folder / MANIFEST, *map(stored.file, stored.manifest.files)):
            client.log_artifact(run_id, str(path), f"{place}/{_BUNDLE}")
        write_model(model, _BUNDLE)
        (model / "MODEL_CARD.md").write_text(card, encoding="utf-8")
        client.log_artifacts(run_id, str(model), place)
    scores = {
        f"{split}_jaccard": f"{summary['jaccard']:.4f}"
        for split, summary in bundle.manifest.metrics.items()
        if split.removesuffix("_without_leaks") in ("val", "test") and summary["images"]
    }
    hashes = {_HASH_TAG: bundle.hash} | ({} if stored is bundle else {_STORED_TAG: stored.hash})
    if len(card) > _LONGEST_DESCRIPTION:
        card = card[: _LONGEST_DESCRIPTION - 100].rpartition("\n")[0] + "\n\nSee MODEL_CARD.md."
    source = f"{client.get_run(run_id).info.artifact_uri}/{place}"
    return client.create_model_version(
        name, source, run_id, {**scores, **tags, **hashes}, description=card
    )


def note_address(client: MlflowClient, version: ModelVersion) -> None:
    """MLflow does not tell a model which version it is, and the number comes after the upload."""
    from lesionseg.tracking.pyfunc import ADDRESS

    place = PurePosixPath("models", str(version.source).rpartition("/")[2], _BUNDLE)
    address = f"models:/{version.name}/{version.version}"
    client.log_text(str(version.run_id), address, str(place.with_name(ADDRESS)))


def fetch_bundle(connection: Connection, address: str) -> Bundle:
    """The bundle at `models:/NAME@ALIAS` or `models:/NAME/VERSION`. The study keeps a copy."""
    parts = _ADDRESS.fullmatch(address)
    if parts is None:
        raise UserError(
            f"'{address}' is not of the form models:/NAME@ALIAS or models:/NAME/VERSION."
        )
    connection.require_registry()
    with connection.client() as client:
        if parts["alias"] == CHAMPION and not version_of(client, parts["name"], CHAMPION):
            raise UserError(f"'{parts['name']}' has no champion yet. Run `lesionseg promote`.")
        if parts["alias"]:
            version = client.get_model_version_by_alias(parts["name"], parts["alias"])
        else:
            version = client.get_model_version(parts["name"], parts["version"])
        digest = version.tags.get(_STORED_TAG) or version.tags.get(_HASH_TAG, "")
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise UserError(f"{address} was not registered by lesionseg.")
        folder, name = connection.study.state / "models" / digest[:16], Path(_BUNDLE).name
        with exclusive(folder.parent, wait=True):
            with suppress(UserError):  # the copy is missing or damaged
                return _whole_bundle(folder / name, digest)
            from mlflow.artifacts import download_artifacts

            with staged_folder(folder) as partial:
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
    for name in bundle.manifest.files:
        bundle.file(name)
    return bundle
