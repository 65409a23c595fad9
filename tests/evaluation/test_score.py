"""`score` reads each folder's masks as `prepare` would."""

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from lesionseg.commands.score import score
from lesionseg.errors import UserError
from tests.support import generated

MASKS = [generated(number)[1] for number in range(4)] + [Image.new("L", (64, 48))]


def saved(folder, masks, name="{}.png"):
    folder.mkdir(exist_ok=True)
    for number, mask in enumerate(masks):
        mask.save(folder / name.format(number))
    return folder


WAYS = {
    "on white": ImageOps.invert,
    "1 and 2": lambda mask: mask.point(lambda level: 1 + level // 255),
    "colour map": lambda mask: ImageOps.colorize(mask, "#440154", "#fde725"),
    "red on white": lambda mask: ImageOps.colorize(mask, "white", "red"),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_encoding_changes_no_score_on_either_side(tmp_path, way):
    plain = saved(tmp_path / "a", MASKS, "{}_Maske.png")
    other = saved(tmp_path / "b", map(WAYS[way], MASKS), "pred-{}.bmp")
    assert score(plain, other)["jaccard"] == score(other, plain)["jaccard"] == 1


def test_an_inverted_truth_is_refused_and_an_inverted_prediction_is_named(tmp_path, capsys):
    plain = saved(tmp_path / "a", MASKS)
    odd = saved(tmp_path / "b", [ImageOps.invert(MASKS[0]), *MASKS[1:]])
    with pytest.raises(UserError, match=r"0\.png: it looks inverted"):
        score(odd, plain)
    assert score(plain, odd)["jaccard"] == pytest.approx(0.8)
    assert "inverted" in capsys.readouterr().err


@pytest.mark.parametrize("blur", [1, 12])
@pytest.mark.parametrize("peak", [0.2, 0.7, 1])
@pytest.mark.parametrize(("white", "dtype"), [(255, np.uint8), (65535, np.uint16), (1, np.float32)])
def test_probabilities_are_divided_at_a_half_however_faint(tmp_path, blur, peak, white, dtype):
    soft = [np.asarray(mask.filter(ImageFilter.GaussianBlur(blur))) / 255 * peak for mask in MASKS]
    truth = saved(tmp_path / "a", [Image.fromarray(levels > 0.502) for levels in soft])
    maps = [Image.fromarray((levels * white).astype(dtype)) for levels in soft]
    assert score(truth, saved(tmp_path / "b", maps, "{}.tif"))["jaccard"] > 0.97


def test_photographs_beside_the_truth_are_passed_over(tmp_path):
    truth = saved(tmp_path / "a", MASKS[:4], "{}_mask.png")
    saved(truth, [generated(number)[0] for number in range(4)], "{}.jpg")
    assert score(truth, saved(tmp_path / "b", MASKS[:4]))["jaccard"] == 1


@pytest.mark.parametrize(("low", "high"), [(-8, 8), (-0.03, 1.03)])
def test_logits_and_resized_probabilities_are_divided_in_the_middle(tmp_path, low, high):
    soft = [np.asarray(mask.filter(ImageFilter.GaussianBlur(1)), np.float32) for mask in MASKS]
    maps = [Image.fromarray(low + (high - low) * levels / 255) for levels in soft]
    truth = saved(tmp_path / "a", MASKS)
    assert score(truth, saved(tmp_path / "b", maps, "{}.tif"))["jaccard"] > 0.95


def test_it_says_when_nothing_was_predicted(tmp_path, capsys):
    blanks = [Image.new("L", mask.size) for mask in MASKS]
    score(saved(tmp_path / "a", MASKS), saved(tmp_path / "b", blanks))
    assert "every mask is empty" in capsys.readouterr().err
