import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from lesionseg.api import Model
from lesionseg.inference.postprocess import logit
from lesionseg.inference.predictor import Predictor
from tests.review.support import NAMES, field
from tests.support import generated


@pytest.fixture(scope="session")
def _predicted(tmp_path_factory):
    """Three photographs, outlined from known logits. The first is large, and stored on its side."""
    root, model = tmp_path_factory.mktemp("review"), Model("starter")
    (root / "photos").mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    with pytest.MonkeyPatch.context() as patch:
        for number, name in enumerate(NAMES):
            picture, path = generated(number)[0], root / "photos" / f"{name}.jpg"
            if number:
                picture.resize((320, 240)).save(path)
            else:
                picture.resize((1500, 1000)).save(path, exif=exif)
            logits = field(model.bundle.size, number) + np.float32(
                logit(model.bundle.manifest.threshold)
            )
            patch.setattr(Predictor, "logits", lambda *_, logits=logits: logits)
            options = {"overlays": True, "labelme": True, "coco": True, "mm_per_pixel": 0.1}
            model.predict_files(path, root / "masks", **options)
    return root


@pytest.fixture
def masks(_predicted, tmp_path):
    shutil.copytree(_predicted, tmp_path, dirs_exist_ok=True)
    return tmp_path / "masks"
