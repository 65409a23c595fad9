"""Trying a researcher's own networks, so that a fault in one is found before any training."""

from lesionseg.errors import UserError
from lesionseg.papers.plan import Experiment, Plan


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
    import torch

    from lesionseg.models import cost
    from lesionseg.models.segmenter import build

    size = row.params.train.size
    with torch.no_grad():
        found = build(row.params.model).network.eval()(torch.zeros(2, 3, *size))
    shape = tuple(found.shape) if isinstance(found, torch.Tensor) else type(found).__name__
    if shape != (2, 1, *size):
        raise UserError(f"Images of {(2, 3, *size)} gave {shape}, and must give {(2, 1, *size)}.")
    if is_counted:
        cost.count(row.params.model, row.unreduced.train.size)
