"""The networks, with their sizes."""

from lesionseg.config import Params
from lesionseg.models.config import NETWORKS
from lesionseg.models.cost import count


def list_models() -> list[dict[str, object]]:
    """Each is measured at the input size that it was published with."""
    rows: list[dict[str, object]] = []
    for name in NETWORKS:
        params = Params.model_validate({"model": {"name": name}, "train": {"recipe": "paper"}})
        rows.append(
            {"name": name, **count(params.model, params.train.size), "size": params.train.size}
        )
    return rows
