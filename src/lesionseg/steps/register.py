"""Step 6: make the bundle a model version in MLflow, under the alias `challenger`."""

from pathlib import Path

from lesionseg.errors import UserError
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.records import EvaluationRecord
from lesionseg.reporting.card import model_card
from lesionseg.steps.open_model import open_model
from lesionseg.study import Study
from lesionseg.system.files import read_csv, staged_folder
from lesionseg.system.terminal import say
from lesionseg.tracking import registry, runs
from lesionseg.tracking.aliases import CHALLENGER, CHAMPION
from lesionseg.tracking.client import Connection
from lesionseg.tracking.config import RegisterConfig, TrackingConfig


def register(
    config: RegisterConfig,
    tracking: TrackingConfig,
    study: Study,
    exported: Path,
    evaluated: Path,
    out: Path,
) -> None:
    """Needs only the bundle, which may be `starter`. `evaluated` adds overlays, if its own."""
    is_folder = exported.is_dir()
    bundle = Bundle.open(exported) if is_folder else open_model(str(exported), study, tracking)
    manifest = bundle.manifest
    name = config.name_for(manifest.training.data.name)

    connection = Connection(tracking, study)
    with staged_folder(out, "register") as folder, connection.client() as client:
        version = registry.find_version(client, name, bundle.hash)
        run_id = version.run_id if version else None
        if not version or not run_id:
            run_id = runs.sync_run(connection, client, manifest.training, manifest)
            runs.log_scores(client, run_id, manifest.metrics)
            runs.finish(client, run_id)
            tags = runs.provenance_tags(manifest.training)
            version = registry.add_version(client, name, bundle, run_id, tags, model_card(manifest))
        runs.log_pictures(connection, client, run_id, _pictures(bundle, evaluated))
        registry.note_address(client, version)
        client.set_registered_model_alias(name, CHALLENGER, version.version)
        registry.Receipt(
            name=name,
            version=int(version.version),
            alias=CHALLENGER,
            run_id=run_id,
            bundle_hash=bundle.hash,
            registry=connection.portable_address,
            is_export=exported.resolve() == (out.parent / "export").resolve(),
        ).write(folder / registry.RECEIPT)
        page = connection.runs_page(client.get_run(run_id).info.experiment_id)
    say(f"Version {version.version} is now models:/{name}@{CHALLENGER} in {connection.address}")
    say(f"See it at {page}" if page else "`lesionseg ui` shows it in a browser.")
    say(f"`lesionseg promote` makes it the {CHAMPION}, if it passes the gate.")


def _pictures(bundle: Bundle, evaluated: Path) -> dict[Path, str]:
    """Each sheet of overlays, with the dataset that it shows."""
    try:
        evaluation = EvaluationRecord.read(evaluated / "record.json", "evaluate")
        rows = read_csv(evaluated / "per_image.csv")
    except (UserError, FileNotFoundError):  # missing, or an earlier release's
        return {}
    # DVC restores the record but not the sheets or their table, which may be another experiment's.
    scores = [row["jaccard"] for row in rows if row["split"] == "val"]
    if scores != [row["jaccard"] for row in read_csv(bundle.file(layout.VALIDATION))]:
        return {}
    described = {row["split"]: row["data"] for row in rows}
    return {
        sheet: dataset
        for split, dataset in evaluation.datasets.items()
        if described.get(split) == bundle.manifest.metrics.get(split, {}).get("data")
        for sheet in (evaluated / "overlays").glob(f"{split}.*.jpg")
    }
