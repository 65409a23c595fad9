"""Step 5: fuse the network, write the bundle, and prove that it predicts as the trained one."""

import shutil
from pathlib import Path
from statistics import fmean

import numpy as np
from timm.models import get_pretrained_cfg_value, list_pretrained

from lesionseg.data.store import Store
from lesionseg.data.subset import validation_images
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import FAILURE_JACCARD
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.fusion import fused
from lesionseg.inference.graph import share_weights, write_onnx
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.runtime import OpenVino, has_bf16
from lesionseg.inference.scoring import score_logits
from lesionseg.inference.seen import public_id
from lesionseg.models import segmenter
from lesionseg.models.segmenter import Segmenter
from lesionseg.records import (
    EvaluationRecord,
    Manifest,
    PrecisionTrial,
    Preprocessing,
    ReviewRule,
    Verification,
)
from lesionseg.steps.trained import load_trained, read_training
from lesionseg.system.devices import Hardware
from lesionseg.system.files import hash_file, read_csv, read_json, staged_folder, write_csv
from lesionseg.system.process import keep_freed_memory
from lesionseg.system.terminal import say

_IMAGES_COMPARED = 16
# As a share of the largest logit. Rounding in float32 stays a hundred times below it.
_TOLERANCE = 1e-3
_MOST_JACCARD_CHANGE = 0.002
_SHARE_REVIEWED = 0.1


def export(prepared: Path, trained: Path, evaluated: Path, out: Path) -> None:
    training = read_training(trained)
    evaluation = EvaluationRecord.read(evaluated / "record.json", "evaluate")
    table = evaluated / "per_image.csv"
    is_current = table.exists() and hash_file(table) == evaluation.table_hash
    if evaluation.weights_hash != training.weights_hash or not is_current:
        raise UserError(
            f"{evaluated} scores another model than {trained}. Run `lesionseg evaluate`."
        )
    validation = validation_images(prepared)
    height, width = training.train.size
    validation.require_size((height, width))
    rows = [row for row in read_csv(table) if row["split"] == "val"]
    if evaluation.hashes.get("val") != validation.index["hash"]:
        raise UserError(
            f"{evaluated} scores other images than {prepared}. Run `lesionseg evaluate`."
        )
    keep_freed_memory()
    model = load_trained(trained, training, evaluation.flips)

    with staged_folder(out, "export") as folder:
        graph, weights = folder / layout.GRAPH, folder / layout.WEIGHTS
        segmenter.save_weights(
            segmenter.read_weights(trained / layout.WEIGHTS), weights
        )  # no folds
        write_onnx(fused(model), (height, width), graph)
        reads_weights = share_weights(graph, weights)
        shutil.copyfile(trained / layout.SEEN, folder / layout.SEEN)
        write_csv(
            folder / layout.VALIDATION,
            [
                row
                | {
                    "id": public_id(image),
                    "signature": image["signature"],
                    "outline": validation.outline(at).hash,
                }
                for at, (row, image) in enumerate(zip(rows, validation.rows, strict=True))
            ],
        )
        metrics = read_json(evaluated / "metrics.json")
        verification = _verify(graph, model, validation)
        precisions = _try_precisions(
            graph,
            validation,
            evaluation.threshold,
            None if training.data.folds else metrics["val"]["jaccard"],
        )
        # A path on this machine is no business of whoever is given the bundle.
        network = training.model.replace(name=_relative(training.model.name))
        description = Manifest(
            model=network,
            preprocessing=Preprocessing(
                height=height,
                width=width,
                input="N x H x W x 3 sRGB bytes: upright, resized bilinearly with antialiasing",
                normalisation_in_graph={
                    "mean": model.mean.tolist(),
                    "deviation": model.deviation.tolist(),
                },
            ),
            threshold=evaluation.threshold,
            flips=evaluation.flips,
            review=_review_rule(rows),
            precisions=precisions,
            metrics=metrics,
            verification=verification,
            training=training.replace(model=network, parent_jaccards=[]),
            graph_reads_weights=reads_weights,
            encoder_licence=_licence(training.encoder_weights),
        )
        Bundle.seal(folder, description)
    say(
        f"Exported to {out}. On {verification.images} validation images its logits are within "
        f"{verification.largest_difference:.1e} of the trained network's."
    )
    for name, trial in precisions.items():
        verdict = "is used where the CPU has it" if trial.used else "is not used"
        say(f"{name} changes the validation Jaccard by {trial.change:+.4f}, so it {verdict}.")


def _verify(graph: Path, model: Segmenter, validation: Store) -> Verification:
    """Run the graph as `predict` does, and compare it with the unfused network."""
    positions = range(0, len(validation), -(-len(validation) // _IMAGES_COMPARED))
    cpu = Hardware.choose("cpu", "fp32")
    expected = np.stack(list(predict_logits(cpu.place(model), validation, cpu, positions)))
    network = OpenVino(graph, validation.size, "fp32")
    found = np.stack([network(validation.pixels(at)) for at in positions])
    difference = float(np.abs(found - expected).max())
    limit = _TOLERANCE * max(1.0, float(np.abs(expected).max()))
    if not difference <= limit:
        raise UserError(
            f"The exported model differs from the trained one: logits are up to {difference:.3g} "
            f"apart, where {limit:.3g} is allowed. No bundle was written. Check each block's "
            "fuse()."
        )
    return Verification(images=len(positions), largest_difference=difference)


def _try_precisions(
    graph: Path, validation: Store, threshold: float, jaccard: float | None
) -> dict[str, PrecisionTrial]:
    """What each reduced precision of this machine does to the score, on every validation image.

    `jaccard` is this graph's score in fp32, if that is known.
    """

    def score(precision: str) -> float:
        network = OpenVino(graph, validation.size, precision)
        return fmean(
            score_logits(network(validation.pixels(at)), validation.outline(at), threshold)[
                "jaccard"
            ]
            for at in range(len(validation))
        )

    if not has_bf16():
        return {}
    change = score("bf16") - (score("fp32") if jaccard is None else jaccard)
    return {"bf16": PrecisionTrial(change=change, used=abs(change) <= _MOST_JACCARD_CHANGE)}


def _review_rule(rows: list[dict[str, str]]) -> ReviewRule:
    """The confidence that marks the least sure tenth of validation images, and what it catches."""
    confidences = np.array([float(row["confidence"]) for row in rows])
    failed = np.array([float(row["jaccard"]) < FAILURE_JACCARD for row in rows])
    limit = float(np.quantile(confidences, _SHARE_REVIEWED))
    marked = confidences <= limit
    return ReviewRule(
        at_or_below=limit,
        images=len(rows),
        marked=int(marked.sum()),
        failures=int(failed.sum()),
        failures_marked=int((failed & marked).sum()),
    )


def _relative(network: str) -> str:
    path = Path(network)
    return path.name if path.is_absolute() or ".." in path.parts else network


def _licence(weights: str | None) -> str | None:
    """Known for timm's named weights, and not for a file."""
    known = weights is not None and weights in list_pretrained()
    return get_pretrained_cfg_value(str(weights), "license") if known else None
