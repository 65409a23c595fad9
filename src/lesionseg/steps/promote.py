"""Moving the `champion` alias: forwards on evidence, or back to where it was."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.data.decode.images import Size
from lesionseg.data.duplicates import find_duplicates, leaked
from lesionseg.data.store import Store
from lesionseg.data.subset import Subset
from lesionseg.errors import UserError
from lesionseg.evaluation import promotion
from lesionseg.evaluation.config import PromoteConfig
from lesionseg.evaluation.promotion import Check
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.predictor import Predictor
from lesionseg.inference.scoring import score_logits
from lesionseg.system.files import read_csv, read_json
from lesionseg.system.terminal import say
from lesionseg.tracking.aliases import CHALLENGER, CHAMPION, Aliases
from lesionseg.tracking.client import Connection
from lesionseg.tracking.registry import RECEIPT, Receipt, fetch_bundle, find_version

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


def in_workspace(
    connection: Connection, names: Sequence[str], registered: Path, version: int | None
) -> tuple[str, int | None]:
    """The name and version of the workspace's model, unless `version` is given.

    The `challenger` alias stays with the last experiment, whichever one `dvc exp apply` restored.
    """
    file = registered / RECEIPT
    receipt = Receipt.read(file, "register") if file.exists() else None
    name = receipt.name if receipt and receipt.name in names else names[0]
    if version or (receipt and receipt.name not in names):
        return name, version
    # DVC restores the bundle even where git ignores the receipt.
    exported = registered.parent / "export"
    if (receipt is None or receipt.is_export) and (exported / layout.MANIFEST).exists():
        bundle_hash = Bundle.open(exported).hash
    elif receipt:
        bundle_hash = receipt.bundle_hash
    else:
        return name, None
    connection.require_registry()
    with connection.client() as client:
        versions = (find_version(client, other, bundle_hash) for other in (name, *names))
        found = next(filter(None, versions), None)
    if found is None:
        raise UserError(
            f"The model in this workspace is not in {connection.address}. Run `lesionseg "
            "register`, or choose another with --version."
        )
    if (latest := Aliases(connection, found.name).version(CHALLENGER)) != int(found.version):
        say(f"This workspace holds version {found.version}. The challenger is version {latest}.")
    return found.name, int(found.version)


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
    verb = "was overruled for" if outcome == "forced" else outcome
    rival = f"The champion was version {holder}" if holder else "There was no champion"
    lines = [
        f"The gate {verb} version {candidate} of '{name}'. {rival}.",
        f"Data: {challenger.manifest.training.data.description}.",
        *(f"- {'Pass' if check.passed else 'Fail'}: {check.evidence}" for check in checks),
        *(f"What to do: {c.advice}" for c in checks if not c.passed and not force),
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
    manifest, rows = challenger.manifest, read_csv(challenger.file(layout.VALIDATION))
    honest = [row for row in rows if row["leaked"] == "False"]
    folds = manifest.training.data.folds
    parent = None if champion else manifest.metrics["val"].get("parent")
    checks = [
        promotion.verified(manifest.verification),
        # One hard image in ten can sink the mean, and the parent's score shows that it was hard.
        promotion.clears_floor(_jaccards(honest), config, folds, if_in_doubt=bool(parent)),
    ]
    if parent:
        checks.append(promotion.no_worse_than_parent(parent))
    if champion is None or not honest:
        return checks

    # An out-of-fold score is honest although the champion's final weights trained on the image.
    scored = [row for row in read_csv(champion.file(layout.VALIDATION)) if row["leaked"] == "False"]
    same = _same_pairs(honest, scored, lambda at: scored[at]["outline"])
    theirs = {at: float(scored[other]["jaccard"]) for at, other in same.items()}
    trained_on = leaked(honest, "val", read_json(champion.file(layout.SEEN)))
    new = [at for at in range(len(honest)) if at not in theirs and at not in trained_on]
    checks.append(promotion.enough_images(len(theirs) + len(new), len(rows), config, folds))
    if not checks[-1].passed:
        return checks
    if new:
        try:
            theirs |= zip(new, _rescore(champion, [honest[at] for at in new], data), strict=True)
        except UserError as error:
            say(str(error))  # it may name files, so it stays out of the registry
            evidence = f"The champion could not be scored on {len(new)} of them from this study."
            advice = (
                "Promote from the study that trained this version, with its data as it was then. "
                "Or compare the two on new images with `lesionseg assess`, and decide yourself."
            )
            return [*checks, Check(False, evidence, advice)]
        evidence = f"The champion had no score for {len(new)} of them, so it was scored now."
        checks.append(Check(True, evidence))
    ours = _jaccards([honest[at] for at in sorted(theirs)])
    return [*checks, promotion.no_worse(ours, [theirs[at] for at in sorted(theirs)], config)]


def _jaccards(rows: Sequence[Row]) -> list[float]:
    return [float(row["jaccard"]) for row in rows]


def _same_pairs(
    rows: Sequence[Row], among: Sequence[Mapping[str, Any]], outline: Callable[[int], str]
) -> dict[int, int]:
    """Where each row is among the others. The same photograph with a redrawn mask is not."""
    exact = defaultdict(list)
    for other, image in enumerate(among):
        exact[image["signature"]].append(other)
    # A signature changes a little with the input size. The identical one, if any, comes last.
    candidates = sorted(find_duplicates(rows, among))
    candidates += [(at, other) for at, row in enumerate(rows) for other in exact[row["signature"]]]
    return {at: other for at, other in candidates if rows[at]["outline"] == outline(other)}


def _rescore(champion: Bundle, rows: Sequence[Row], data: Data) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            store = _images(data.prepared, champion.size)
        except UserError:
            # Resizing the stored images a second time would blur them, and handicap the champion.
            data.prepare_again(champion.size, Path(folder, "prepared"))
            store = _images(Path(folder, "prepared"), champion.size)
        return _score(champion, rows, store)


def _images(prepared: Path, size: Size) -> Store:
    store = Subset([Store(prepared / "val"), Store(prepared / "train")], lambda _: True)
    store.require_size(size)
    return store


def _score(champion: Bundle, rows: Sequence[Row], store: Store) -> list[float]:
    places = _same_pairs(rows, store.rows, lambda at: store.outline(at).hash)
    if len(places) < len(rows):
        raise UserError(
            f"The prepared data lacks {len(rows) - len(places)} of the images and masks that this "
            "version was scored on."
        )
    predictor, threshold = Predictor(champion, precision="fp32"), champion.manifest.threshold
    return [
        score_logits(predictor.logits(store.pixels(at)), store.outline(at), threshold)["jaccard"]
        for at in map(places.__getitem__, range(len(rows)))
    ]
