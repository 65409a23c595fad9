"""Step 6: make the bundle a model version in MLflow, under the alias `challenger`."""

from pathlib import Path
from typing import Any

from lesionseg.files import read_json, staged_folder, write_json
from lesionseg.inference.bundle import Bundle
from lesionseg.study import Study
from lesionseg.terminal import say
from lesionseg.tracking import runs
from lesionseg.tracking.client import Connection
from lesionseg.tracking.config import RegisterConfig, TrackingConfig
from lesionseg.tracking.registry import register_bundle

ALIAS = "challenger"


def register(
    config: RegisterConfig,
    tracking: TrackingConfig,
    study: Study,
    exported: Path,
    trained: Path,
    evaluated: Path,
    out: Path,
) -> None:
    """Needs only the bundle. `trained` and `evaluated` add overlays, if they are its own."""
    bundle = Bundle.open(exported)
    record, metrics = bundle.manifest["training"], bundle.manifest["metrics"]
    # A model that has only seen generated images must never stand in for a real one.
    name = f"{config.name}-demo" if record["data"]["name"] == "demo" else config.name
    description = (
        f"{record['model']['name']}, recipe {record['train']['recipe']}, trained on "
        f"{record['data']['description']}. "
        f"Validation Jaccard {metrics['val']['jaccard']:.4f}."
    )

    connection = Connection(tracking, study)
    with staged_folder(out, ("receipt.json",)) as folder, connection.client() as client:
        run_id = runs.sync_run(connection, client, record)
        runs.log_scores(client, run_id, metrics)
        runs.log_pictures(connection, client, run_id, _pictures(record, trained, evaluated))
        runs.finish(client, run_id)
        version = register_bundle(
            client, name, bundle, run_id, runs.provenance_tags(record), description
        )
        client.set_registered_model_alias(name, ALIAS, version.version)
        receipt = {
            "name": name,
            "version": int(version.version),
            "alias": ALIAS,
            "run_id": version.run_id,
            "bundle_hash": bundle.hash,
            "registry": connection.address,
        }
        write_json(folder / "receipt.json", receipt)
    say(f"Version {version.version} is now models:/{name}@{ALIAS} in {connection.address}")


def _pictures(training: dict[str, Any], trained: Path, evaluated: Path) -> dict[Path, str]:
    """Each sheet of overlays, with the dataset that it shows."""
    pictures = {}
    if (trained / "record.json").exists() and read_json(trained / "record.json")["key"] == training[
        "key"
    ]:
        pictures[trained / "validation.jpg"] = training["data"]["name"]
    if (evaluated / "record.json").exists():
        evaluation = read_json(evaluated / "record.json")
        if evaluation["training"] == training["key"]:
            for split, dataset in evaluation["datasets"].items():
                pictures |= dict.fromkeys((evaluated / "overlays").glob(f"{split}.*.jpg"), dataset)
    return pictures
