"""Giving a study the papers' pipeline. Its dvc.yaml is written from the plan."""

import io
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from lesionseg.commands.study_files import track
from lesionseg.config import read_yaml
from lesionseg.errors import UserError
from lesionseg.papers import paths, stages
from lesionseg.papers.plan import FILES, FOLDER, NETWORK_DATA, TEMPLATE, Plan
from lesionseg.papers.stages import Stage
from lesionseg.system.files import staged_file, unused_name
from lesionseg.system.terminal import say

PIPELINE = FOLDER / "dvc.yaml"
_MARK = "# Written by `lesionseg papers init`, which replaces it."
_HEADER = f"""{_MARK} Edit the files beside it instead.
# For one table: dvc repro {PIPELINE.as_posix()}:res-cdd-table-3
#
# A stage's settings and code reach it through its own fingerprint, so a change reruns only the
# experiments that it concerns. DVC never deletes, caches or pushes these outputs, because they may
# hold private images and names, or lie beside files of yours.
"""


def init(root: Path) -> None:
    """Settings that are there already are kept."""
    read_yaml(root / "params.yaml")  # it must be a study
    (root / FOLDER).mkdir(parents=True, exist_ok=True)
    for name in (f"{name}.yaml" for name in FILES):
        if not (root / FOLDER / name).exists():
            shutil.copyfile(TEMPLATE / name, root / FOLDER / name)
    text, path = io.StringIO(), root / PIPELINE
    writer = YAML(typ="safe")
    writer.default_flow_style, writer.width = None, 100
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(pipeline(Plan.of_study(root)), text)
    if path.exists() and not path.read_bytes().startswith(_MARK.encode()):
        say(f"The earlier {PIPELINE} is kept as {path.rename(unused_name(path)).name}.")
    with staged_file(path) as partial:
        partial.write_text(_HEADER + text.getvalue(), encoding="utf-8")
    track(root, PIPELINE.as_posix())
    say(f"The papers' settings are in {FOLDER}. `lesionseg papers plan` lists what they train.")


def require_current(plan: Plan, root: Path) -> None:
    if read_yaml(root / PIPELINE) != pipeline(plan):
        raise UserError(
            f"{PIPELINE} does not match the tables in experiments.yaml, or comes from another "
            "release. Run `lesionseg papers init`, which keeps your settings, and try again."
        )


def pipeline(plan: Plan) -> dict[str, Any]:
    """The papers' rows are left for DVC to expand, so adding one does not change this."""
    fingerprint = _entry(Stage(("fingerprint",), (), paths.FINGERPRINTS))
    settings = [{f"{FOLDER.as_posix()}/params.yaml": ["budget", "seeds"]}]
    entries = {"fingerprint": fingerprint | {"always_changed": True, "params": settings}}

    def for_each(name: str, items: object, stage: Stage) -> None:
        entries[name] = {"foreach": items, "do": _entry(stage)}

    for name, step in (("download", stages.download), ("prepare", stages.prepare)):
        for_each(name, plan.datasets(plan.tables), step("${item}"))
    if plan.declared.networks:
        any_row = replace(plan.experiments[0], key="${key}", group="${item.group}")
        for dataset, trained_on in NETWORK_DATA.items():
            row = replace(any_row, dataset=dataset, trained_on=trained_on)
            for_each(f"train-{trained_on}", "${networks}", stages.train(row))
            for_each(f"score-{dataset}", "${networks}", stages.score(row))
        for_each("profile-network", "${networks}", stages.profile(any_row))
    if plan.declared.variants:
        row = replace(plan.experiments[0], key="${key}", group="${item.group}")
        row = replace(row, dataset="${item.data}", trained_on="${item.data}")
        for step_of_row in (stages.train, stages.score, stages.profile):
            for_each(step_of_row.__name__, "${variants}", step_of_row(row))

    extra = [row for row in plan.experiments if row.group == "extra"]
    singles = [step(row) for row in extra for step in (stages.train, stages.score)]
    singles += [stages.profile(row) for row in extra if row.key in plan.declared.extras]
    entries |= {stage.name: _entry(stage) for stage in singles}
    for name, layout in plan.tables.items():
        if layout.with_threshold:
            entries["intensity-threshold"] = _entry(stages.threshold(layout.dataset))
        entries[name] = _entry(stages.table(plan, name))
    return {"vars": ["experiments.yaml"], "stages": entries | {"report": _entry(stages.report())}}


def _entry(stage: Stage) -> dict[str, Any]:
    deps = {"deps": [path.as_posix() for path in stage.deps]} if stage.deps else {}
    outs = [{stage.out.as_posix(): {"cache": False, "persist": True}}]
    return {
        "wdir": "../..",
        "cmd": f"lesionseg papers {' '.join(stage.command)}",
        **deps,
        "outs": outs,
    }
