"""Step 5: fuse the network, write the bundle, and prove that it predicts as the trained one."""

import csv
import shutil
from pathlib import Path

import numpy as np

from lesionseg.data.store import Store
from lesionseg.errors import UserError
from lesionseg.files import read_json, read_output, staged_folder, write_csv
from lesionseg.hardware import Hardware
from lesionseg.inference import bundle as layout
from lesionseg.inference.bundle import Bundle
from lesionseg.inference.fusion import fused
from lesionseg.inference.graph import write_onnx
from lesionseg.inference.logits import predict_logits
from lesionseg.inference.predictor import Predictor
from lesionseg.models import segmenter
from lesionseg.models.config import ModelConfig
from lesionseg.models.segmenter import Segmenter
from lesionseg.terminal import say

_IMAGES_COMPARED = 16
# As a share of the largest logit. Rounding in float32 stays a hundred times below it.
_TOLERANCE = 1e-3


def export(prepared: Path, trained: Path, evaluated: Path, out: Path) -> None:
    training = read_output(trained / "record.json", "train")
    evaluation = read_output(evaluated / "record.json", "evaluate")
    if evaluation["training"] != training["key"]:
        raise UserError(
            f"{evaluated} scores another model than {trained}. Run `lesionseg evaluate`."
        )
    validation = Store(prepared / "val")
    height, width = training["train"]["size"]
    validation.require_size((height, width))
    model = segmenter.load(ModelConfig.model_validate(training["model"]), trained / layout.WEIGHTS)

    with staged_folder(out, (layout.MANIFEST, *layout.FILES)) as folder:
        write_onnx(fused(model), (height, width), folder / layout.GRAPH)
        for name in (layout.WEIGHTS, layout.SEEN):
            shutil.copyfile(trained / name, folder / name)
        with (evaluated / "per_image.csv").open(newline="", encoding="utf-8") as file:
            write_csv(
                folder / layout.VALIDATION,
                [row for row in csv.DictReader(file) if row["split"] == "val"],
            )
        description = {
            "model": training["model"],
            "preprocessing": {
                "height": height,
                "width": width,
                "input": "N x H x W x 3 sRGB bytes: upright, resized bilinearly with antialiasing",
                "normalisation_in_graph": {
                    "mean": model.mean.tolist(),
                    "deviation": model.deviation.tolist(),
                },
            },
            "threshold": evaluation["threshold"],
            "metrics": read_json(evaluated / "metrics.json"),
            "training": training,
        }
        verification = verify(Bundle.seal(folder, description), model, validation)
        Bundle.seal(folder, description | {"verification": verification})
    say(
        f"Exported to {out}. On {verification['images']} validation images its logits are within "
        f"{verification['largest_difference']:.1e} of the trained network's."
    )


def verify(bundle: Bundle, model: Segmenter, validation: Store) -> dict[str, float]:
    """Load the bundle as `predict` does, and compare it with the unfused network."""
    positions = range(0, len(validation), -(-len(validation) // _IMAGES_COMPARED))
    expected = np.stack(
        list(predict_logits(model, validation, Hardware.choose("cpu", "fp32"), positions))
    )
    predictor = Predictor(bundle)
    found = np.concatenate([predictor.logits(validation.pixels(at)[None]) for at in positions])
    difference = float(np.abs(found - expected).max())
    limit = _TOLERANCE * max(1.0, float(np.abs(expected).max()))
    if not difference <= limit:
        raise UserError(
            f"The exported model differs from the trained one: logits are up to {difference:.3g} "
            f"apart, where {limit:.3g} is allowed. No bundle was written. Check each block's "
            "fuse()."
        )
    return {"images": len(positions), "largest_difference": difference}
