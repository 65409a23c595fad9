"""What is refused before any training: a faulty network, or a run that would lose real models."""

from typing import Any

from lesionseg.data.datasets import DATASETS
from lesionseg.errors import UserError
from lesionseg.papers import paths
from lesionseg.papers.paths import Folders
from lesionseg.papers.plan import Experiment, Plan
from lesionseg.system.files import read_json


def protect_real_models(plan: Plan, folders: Folders) -> None:
    """Budgets share their folders, and a forgotten `--budget` must not undo days of training."""
    advice = (
        f"which the budget '{plan.settings.budget}' would replace. Choose their budget, with "
        "--budget or in pipelines/papers/params.yaml, or move that folder away."
    )
    rows = {paths.models(row): row for row in plan.experiments}
    for file in (folders.out / paths.MODELS).glob("*/*/seed-*/record.json"):
        record = read_json(file)
        if DATASETS[record["data"]["name"]].is_generated:
            continue
        if plan.budget.generated:
            raise UserError(f"{paths.MODELS} holds models trained on real images, {advice}")
        folder = file.parents[1].relative_to(folders.out)
        if (row := rows.get(folder)) and _is_cut_short(row, record["train"]):
            raise UserError(f"{folder} holds a model trained at full length, {advice}")


def _is_cut_short(row: Experiment, trained: dict[str, Any]) -> bool:
    """Whether it was trained with its whole recipe, of which this budget does less."""
    whole, now = row.unreduced.train, row.params.train
    had = trained["epochs"], tuple(trained["size"])
    return had == (whole.epochs, whole.size) != (now.epochs, now.size)


def check_own_networks(plan: Plan) -> None:
    counted = {row.key for row in plan.needed(plan.tables, ["costs"])}
    for row in {row.key: row for row in plan.experiments if row.params.model.is_file}.values():
        try:
            _try(row, row.key in counted)
        except Exception as error:  # it is the user's code, which may raise anything
            cause = error if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            raise UserError(
                f"The row '{row.key}' cannot be used. Mend {row.params.model.name}, or remove the "
                f"row from experiments.yaml. {cause}"
            ) from None


def _try(row: Experiment, is_counted: bool) -> None:
    from lesionseg.models import cost
    from lesionseg.models.segmenter import build, require_logits

    require_logits(build(row.params.model), row.params.train.size)
    if is_counted:
        cost.count(row.params.model, row.unreduced.train.size)
