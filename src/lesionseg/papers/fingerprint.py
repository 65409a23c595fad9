"""Each stage's settings and code in a file of its own, so that DVC reruns no more than it must."""

from lesionseg.data.fetch.sources import listing
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import DATASETS, Plan
from lesionseg.system.code_hash import PACKAGE, code_hash
from lesionseg.system.files import hash_file, hash_json, staged_folder, write_json

_STAGES = "lesionseg.papers"
_REPORT_TEMPLATE = PACKAGE / "reporting" / "report.html.jinja"


def fingerprint(plan: Plan, folders: Folders) -> None:
    notes = fingerprints(plan)
    names = {name.split("/")[0] if "/" in name else f"{name}.json" for name in notes}
    with staged_folder(folders.out / paths.FINGERPRINTS, names) as folder:
        for name, note in notes.items():
            write_json(folder / f"{name}.json", note)


def fingerprints(plan: Plan) -> dict[str, object]:
    notes: dict[str, object] = {}
    for dataset in DATASETS:
        data = plan.data(dataset)
        settings = data and data.model_dump()
        sources = data and hash_json(listing(data.roles[0], plan.study))
        notes[f"download/{dataset}"] = [code_hash("lesionseg.steps.download"), settings, sources]
        notes[f"prepare/{dataset}"] = [code_hash("lesionseg.steps.prepare"), plan.sizes(dataset)]

    for experiment in plan.experiments:
        model, train = experiment.params.model, experiment.params.train
        notes[f"train/{experiment.training}"] = [
            code_hash("lesionseg.steps.train", model.network.module),
            model.model_dump(),
            train.model_dump(),
            train.weights_identity(model.network, plan.study),
            plan.settings.seeds,
        ]
        notes[f"profile/{experiment.key}"] = [
            code_hash(f"{_STAGES}.profile", model.network.module),
            model.model_dump(),
            experiment.unreduced.train.size,
        ]

    notes["score"] = code_hash(f"{_STAGES}.score")
    notes["tables"] = [code_hash(f"{_STAGES}.tables"), hash_json(plan.files)]
    diagnoses = [hash_file(plan.study.resolve(file)) for file in plan.settings.diagnoses]
    notes["report"] = [code_hash(f"{_STAGES}.report"), hash_file(_REPORT_TEMPLATE), diagnoses]
    return notes
