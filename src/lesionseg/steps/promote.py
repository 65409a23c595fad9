"""Moving the `champion` alias: forwards on evidence, or back to where it was."""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from lesionseg.data.decode.images import Size
from lesionseg.data.duplicates import leaked
from lesionseg.data.store import Store, training_data_hash
from lesionseg.errors import UserError
from lesionseg.evaluation import promotion
from lesionseg.evaluation.config import PromoteConfig
from lesionseg.evaluation.promotion import Check
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.runtime import OpenVino
from lesionseg.inference.scoring import score_logits
from lesionseg.system.files import read_csv, read_json
from lesionseg.system.terminal import say
from lesionseg.tracking.aliases import CHALLENGER, CHAMPION, Aliases
from lesionseg.tracking.client import Connection
from lesionseg.tracking.registry import fetch_bundle

Row = dict[str, str]


@dataclass(frozen=True)
class Data:
    """The challenger's data, which is read only if the champion must be scored on it."""

    prepared: Path
    prepare_again: Callable[[Size, Path], None]  # at another input size, into a folder


@dataclass(frozen=True)
class Decision:
    promoted: bool
    text: str


def promote(
    config: PromoteConfig,
    connection: Connection,
    name: str,
    data: Data,
    version: int | None = None,
    force: str | None = None,
) -> Decision:
    """`version` stands in for the challenger. `force` is a reason to overrule the gate."""
    if force is not None and not 0 < len(force.strip()) <= 1000:
        raise UserError("--force needs a reason, of up to 1,000 characters. It is kept on record.")
    aliases = Aliases(connection, name)
    candidate, holder = version or aliases.version(CHALLENGER), aliases.version(CHAMPION)
    if candidate is None:
        raise UserError(f"'{name}' has no challenger. Run `lesionseg register` first.")
    if candidate == holder:
        return Decision(True, f"Version {candidate} of '{name}' is already the champion.")

    challenger = fetch_bundle(connection, f"models:/{name}/{candidate}")
    champion = fetch_bundle(connection, f"models:/{name}/{holder}") if holder else None
    if champion:
        _keep_real_model(champion, challenger, candidate)
    checks = _gate(config, challenger, champion, data)
    passed = all(check.passed for check in checks)
    outcome = "passed" if passed else "forced" if force else "refused"
    against = f"version {holder}" if holder else "no champion"
    lines = [
        f"Version {candidate} of '{name}', against {against}: {outcome}.",
        f"Data: {challenger.manifest.training.data.description}.",
        *(f"- {'Pass' if check.passed else 'Fail'}: {check.evidence}" for check in checks),
        *([f"Reason: {force}"] if outcome == "forced" else []),
    ]
    text = "\n".join(lines)
    aliases.record(candidate, outcome, text)
    if outcome == "refused":
        return Decision(False, text)
    aliases.crown(candidate, replacing=holder)
    return Decision(True, f"{text}\nIt is now models:/{name}@{CHAMPION}.")


def rollback(connection: Connection, name: str) -> None:
    aliases = Aliases(connection, name)
    holder = aliases.version(CHAMPION)
    previous = aliases.predecessor(holder) if holder else None
    if holder is None or previous is None:
        raise UserError(f"'{name}' has no earlier champion to go back to.")
    champion, earlier = (
        fetch_bundle(connection, f"models:/{name}/{v}") for v in (holder, previous)
    )
    _keep_real_model(champion, earlier, previous)
    aliases.restore(previous, replacing=holder)
    say(f"Version {previous} is models:/{name}@{CHAMPION} again, in place of version {holder}.")


def _keep_real_model(champion: Bundle, successor: Bundle, version: int) -> None:
    if successor.is_generated and not champion.is_generated:
        raise UserError(
            f"Version {version} was trained on generated images, and never displaces a model "
            "trained on real ones."
        )


def _gate(
    config: PromoteConfig, challenger: Bundle, champion: Bundle | None, data: Data
) -> list[Check]:
    rows = read_csv(challenger.file(layout.VALIDATION))
    unseen = [at for at, row in enumerate(rows) if row["leaked"] == "False"]
    checks = [
        promotion.verified(challenger.manifest.verification),
        promotion.clears_floor([float(rows[at]["jaccard"]) for at in unseen], config),
    ]
    if champion is None:
        return checks

    trained_on = leaked(rows, "val", read_json(champion.file(layout.SEEN)))
    fair = [at for at in unseen if at not in trained_on]
    checks.append(promotion.enough_images(len(fair), len(rows), config))
    if not checks[-1].passed:
        return checks
    known = {_identity(row): row for row in read_csv(champion.file(layout.VALIDATION))}
    if all(_identity(rows[at]) in known for at in fair):
        theirs = [float(known[_identity(rows[at])]["jaccard"]) for at in fair]
    else:
        try:
            theirs = _rescore(champion, challenger, fair, data)
        except UserError as error:
            return [*checks, Check(False, f"The champion could not be scored on them: {error}")]
        checks.append(Check(True, "The champion was validated on other data, so it was rescored."))
    ours = [float(rows[at]["jaccard"]) for at in fair]
    return [*checks, promotion.no_worse(ours, theirs, config)]


def _identity(row: Row) -> tuple[str, str]:
    """The same photograph with a redrawn mask is another image."""
    return row["signature"], row["outline"]


def _rescore(
    champion: Bundle, challenger: Bundle, positions: Sequence[int], data: Data
) -> list[float]:
    store = Store(data.prepared / "val")
    found = training_data_hash(Store(data.prepared / "train"), store)
    if found != challenger.manifest.training.data.hash:
        raise UserError(
            f"{data.prepared} is not the challenger's data. Promote it from the study and commit "
            "that trained it."
        )
    wanted = [(store.rows[at]["id"], store.outline(at).hash) for at in positions]
    with ExitStack() as stack:
        # Resizing the stored images a second time would blur them, and handicap the champion.
        if store.size != champion.size:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "prepared"
            data.prepare_again(champion.size, folder)
            store = Store(folder / "val")
        places = {(row["id"], store.outline(at).hash): at for at, row in enumerate(store.rows)}
        if not places.keys() >= set(wanted):
            raise UserError("data.source has changed since the challenger was trained.")
        network = OpenVino(champion.file(layout.GRAPH), champion.size, "fp32")
        threshold = champion.manifest.threshold
        return [
            score_logits(network(store.pixels(at)), store.outline(at), threshold)["jaccard"]
            for at in map(places.__getitem__, wanted)
        ]
