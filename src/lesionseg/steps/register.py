"""Step 6: make the bundle a model version in MLflow, under the alias `challenger`."""

from pathlib import Path

from lesionseg.inference.bundle import Bundle
from lesionseg.records import EvaluationRecord, TrainingRecord
from lesionseg.reporting.card import model_card
from lesionseg.study import Study
from lesionseg.system.files import staged_folder, write_json
from lesionseg.system.terminal import say
from lesionseg.tracking import runs
from lesionseg.tracking.aliases import CHALLENGER
from lesionseg.tracking.client import Connection
from lesionseg.tracking.config import RegisterConfig, TrackingConfig
from lesionseg.tracking.registry import register_bundle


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
    record, metrics = bundle.manifest.training, bundle.manifest.metrics
    name = config.name_for(record.data.name)

    connection = Connection(tracking, study)
    with staged_folder(out, ("receipt.json",)) as folder, connection.client() as client:
        run_id = runs.sync_run(connection, client, record)
        runs.log_scores(client, run_id, metrics)
        runs.log_pictures(connection, client, run_id, _pictures(record, trained, evaluated))
        runs.finish(client, run_id)
        version = register_bundle(
            client, name, bundle, run_id, runs.provenance_tags(record), model_card(bundle.manifest)
        )
        client.set_registered_model_alias(name, CHALLENGER, version.version)
        receipt = {
            "name": name,
            "version": int(version.version),
            "alias": CHALLENGER,
            "run_id": version.run_id,
            "bundle_hash": bundle.hash,
            "registry": connection.address,
        }
        write_json(folder / "receipt.json", receipt)
    say(f"Version {version.version} is now models:/{name}@{CHALLENGER} in {connection.address}")


def _pictures(training: TrainingRecord, trained: Path, evaluated: Path) -> dict[Path, str]:
    """Each sheet of overlays, with the dataset that it shows."""
    pictures, record = {}, trained / "record.json"
    if record.exists() and TrainingRecord.read(record, "train").key == training.key:
        pictures[trained / "validation.jpg"] = training.data.name
    if (evaluated / "record.json").exists():
        evaluation = EvaluationRecord.read(evaluated / "record.json", "evaluate")
        if evaluation.training == training.key:
            for split, dataset in evaluation.datasets.items():
                pictures |= dict.fromkeys((evaluated / "overlays").glob(f"{split}.*.jpg"), dataset)
    return pictures
