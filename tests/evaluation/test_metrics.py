import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis.extra.numpy import arrays
from isic_challenge_scoring import SegmentationScore
from PIL import Image

from lesionseg.commands.score import score
from lesionseg.data.decode.rle import RLE
from lesionseg.errors import UserError
from lesionseg.evaluation.metrics import METRICS, count_runs, scores
from lesionseg.evaluation.statistics import holm, interval, paired_difference, summarise
from tests.support import generated


def write_masks(folder, pairs):
    for side, name in enumerate(("truth", "predicted")):
        (folder / name).mkdir()
        for number, pair in enumerate(pairs):
            image = Image.fromarray(pair[side].astype(np.uint8) * 255)
            image.save(folder / name / f"ISIC_{number:07}_segmentation.png", compress_level=1)
    return folder / "truth", folder / "predicted"


def assert_matches_the_official_scorer(folder, pairs):
    folders = write_masks(folder, pairs)
    official, ours = SegmentationScore.from_dir(*folders).macro_average, score(*folders)
    for name in METRICS:
        assert ours[name] == pytest.approx(official[name], abs=1e-6), name


LESION = np.asarray(generated(0)[1]) > 0
KINDS = {
    "empty": LESION & False,
    "full": LESION | True,
    "lesion": LESION,
    "shifted": np.roll(LESION, 9, 1),
}


@pytest.mark.parametrize("truth", KINDS)
@pytest.mark.parametrize("predicted", KINDS)
def test_edge_cases_match_the_official_scorer(tmp_path, truth, predicted):
    assert_matches_the_official_scorer(tmp_path, [(KINDS[truth], KINDS[predicted])])


def test_real_masks_match_the_official_scorer(tmp_path, real_data):
    files = sorted((real_data / "data/isic2017-validation-masks").glob("*.png"))[::15]
    truths = [np.asarray(Image.open(file)) > 128 for file in files]
    assert_matches_the_official_scorer(
        tmp_path, [(mask, np.roll(mask, 40 * n, 1)) for n, mask in enumerate(truths)]
    )


@given(arrays(bool, (2, 5, 6)))
def test_runs_count_what_pixels_do(masks):
    truth, predicted = masks
    counts = count_runs(RLE.of(truth).edges, RLE.of(predicted).edges, 30)
    assert counts == ((truth & predicted).sum(), truth.sum(), predicted.sum(), 30)


def test_the_threshold_is_inclusive():
    assert scores(65, 100, 65, 200)["threshold_jaccard"] == 0.65
    assert scores(64, 100, 64, 200)["threshold_jaccard"] == 0


def test_the_interval_has_the_width_that_theory_gives():
    values = np.random.default_rng(0).uniform(size=600)
    ends = summarise([dict.fromkeys(METRICS, value) for value in values])["ci95"]["jaccard"]
    margin = 1.96 * values.std() / 600**0.5
    assert ends["low"] == pytest.approx(values.mean() - margin, abs=margin / 10)
    assert ends["high"] == pytest.approx(values.mean() + margin, abs=margin / 10)


def test_the_interval_of_skewed_scores_agrees_with_scipys():
    values = np.random.default_rng(0).beta(5, 1, 30)
    theirs = scipy.stats.bootstrap((values,), np.mean, method="percentile", rng=0)
    assert interval(values) == pytest.approx(theirs.confidence_interval, abs=0.004)


def test_score_lists_missing_and_misshapen_masks_together(tmp_path):
    truth, predicted = write_masks(tmp_path, [(LESION, LESION), (LESION, LESION[1:])])
    (predicted / "ISIC_0000000_segmentation.png").unlink()
    with pytest.raises(UserError, match=r"(?s)2 problems.*unequal sizes.*no predicted mask"):
        score(truth, predicted)


def test_the_paired_test_agrees_with_scipys_exact_one():
    generator = np.random.default_rng(0)
    reference = generator.uniform(size=12)
    better = reference + generator.normal(0.02, 0.04, 12)
    exact = scipy.stats.permutation_test((better - reference,), np.mean, permutation_type="samples")
    difference = paired_difference(better, reference)
    assert difference.p_value == pytest.approx(exact.pvalue, abs=0.01)
    assert difference.low < difference.mean < difference.high
    assert paired_difference(reference, reference).p_value == 1


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([0.7, 0.6]) == [1, 1] and holm([]) == []
