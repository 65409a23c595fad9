"""The model that comes with the package."""

from statistics import fmean

import numpy as np
from PIL import Image

from lesionseg.api import Model
from lesionseg.data.decode.images import encode
from lesionseg.inference.bundle import FILES, Bundle
from lesionseg.reporting.card import model_card
from lesionseg.steps.open_model import STARTER


def originals(real_data):
    folder = real_data / "data/isic2017-originals"
    for file in sorted(folder.glob("*Validation_Data/*.jpg")):
        (mask,) = folder.glob(f"*/{file.stem}_segmentation.png")
        yield file, np.asarray(Image.open(mask)) > 128


def test_it_is_small_whole_free_to_pass_on_and_has_its_card():
    bundle = Bundle.open(STARTER)
    assert sum(bundle.file(name).stat().st_size for name in FILES) < 9_900_000
    assert [data.name for data in bundle.lineage] == ["isic2017"]
    assert (STARTER / "MODEL_CARD.md").read_text(encoding="utf-8") == model_card(bundle.manifest)


def test_it_outlines_real_originals_and_leaves_bare_skin_alone(real_data):
    model, jaccards, areas = Model("starter"), [], []
    for file, truth in originals(real_data):
        found = model.predict(file).mask
        jaccards.append((found & truth).sum() / (found | truth).sum())
        height, width = truth.shape
        box = (width // 10, height // 10, 3 * width // 10, 3 * height // 10)
        if not truth[box[1] : box[3], box[0] : box[2]].any():
            areas.append(model.predict(encode(Image.open(file).crop(box), "JPEG")).area)
    assert fmean(jaccards) > 0.7
    assert len(areas) >= 5 and areas.count(0) >= 0.7 * len(areas)
