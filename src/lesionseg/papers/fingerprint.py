"""Each stage's settings and code in a file of its own, so that no more reruns than must."""

from collections.abc import Collection
from pathlib import Path

from lesionseg.errors import UserError
from lesionseg.papers import paths
from lesionseg.papers.checks import check_own_networks, protect_real_models
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Plan
from lesionseg.steps.fingerprint import note
from lesionseg.steps.pipeline import open_parent
from lesionseg.system.code_hash import PACKAGE, code_hash
from lesionseg.system.files import hash_file, hash_json, staged_folder, write_json

_STAGES = "lesionseg.papers"
_REPORT_TEMPLATE = PACKAGE / "reporting" / "report.html.jinja"


def fingerprint(plan: Plan, folders: Folders, tables: Collection[str]) -> None:
    from lesionseg.system.devices import Hardware

    protect_real_models(plan, folders)
    check_own_networks(plan)
    notes = fingerprints(plan, tables, Hardware.choose(precision="fp32").describe())
    with staged_folder(folders.out / paths.FINGERPRINTS) as folder:
        for path, values in notes.items():
            write_json(folder / path.relative_to(paths.FINGERPRINTS), hash_json(values))


def fingerprints(plan: Plan, tables: Collection[str], machine: str) -> dict[Path, object]:
    """On another `machine`, latencies are measured again.

    Only the sources that `tables` need are listed, since another may be out of reach.
    """
    notes: dict[Path, object] = {}
    for dataset in plan.datasets(tables):
        data = plan.data(dataset)
        params = data and plan.experiments[0].params.model_copy(update={"data": data})
        try:
            notes[paths.note("download", dataset)] = params and note("download", params, plan.study)
        except UserError as error:
            raise UserError(f"{plan.entry(dataset)}: {error}") from None
        preparing = params and note("prepare", params, plan.study) | {"size": plan.sizes(dataset)}
        notes[paths.note("prepare", dataset)] = [preparing, code_hash(f"{_STAGES}.data")]

    for row in plan.experiments:
        params, network = row.params, row.params.model.network.module
        training = note("train", params, plan.study, open_parent(params, plan.study))
        notes[paths.note("train", row.training)] = [training, plan.settings.seeds]
        scoring = [note("evaluate", params, plan.study), code_hash(f"{_STAGES}.score")]
        notes[paths.note("score", row.training)] = scoring
        notes[paths.note("profile", row.key)] = [
            code_hash(f"{_STAGES}.profile", network),
            params.model.model_dump(),
            row.unreduced.train.size,
            machine,
        ]

    notes[paths.note("threshold")] = code_hash(f"{_STAGES}.score")
    resolved = [row.params.train.model_dump() for row in plan.experiments]
    notes[paths.note("tables")] = [code_hash(f"{_STAGES}.tables"), repr(plan.files), resolved]
    diagnoses = [hash_file(plan.study.resolve(file)) for file in plan.settings.diagnoses]
    page = [code_hash(f"{_STAGES}.report"), hash_file(_REPORT_TEMPLATE)]
    notes[paths.note("report")] = [page, diagnoses]
    return notes
