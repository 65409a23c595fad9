import json
import math
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from scipy.ndimage import binary_erosion

from lesionseg.data.decode.rle import RLE
from lesionseg.evaluation.boundary import TOLERANCE, boundary
from lesionseg.evaluation.metrics import ALL_METRICS, METRICS, all_scores
from lesionseg.evaluation.statistics import summarise


def scored(truth, predicted):
    return all_scores(RLE.of(truth), RLE.of(predicted))


def assert_matches_monai(truth, predicted):
    import torch

    # One of MONAI's networks, which it imports with everything else, uses what torch has dropped.
    with mock.patch.object(torch.jit, "interface", lambda cls: cls, create=True):
        from monai import metrics

    found, true = (torch.tensor(mask).float()[None, None] for mask in (predicted, truth))
    _, ways, _ = metrics.utils.get_edge_surface_distance(found[0, 0], true[0, 0], symmetric=True)
    near = [float((way <= TOLERANCE * math.hypot(*truth.shape)).float().mean()) for way in ways]
    expected = {
        "hd95": metrics.compute_hausdorff_distance(found, true, True, percentile=95),
        "assd": metrics.compute_average_surface_distance(found, true, True, symmetric=True),
        "precision": metrics.compute_confusion_matrix_metric(
            "precision", metrics.get_confusion_matrix(found, true)
        ),
        "boundary_f": 2 * near[0] * near[1] / (sum(near) or 1),
    }
    ours = scored(truth, predicted)
    for name, value in expected.items():
        assert ours[name] == pytest.approx(float(value), rel=1e-5), name


def test_real_masks_match_monai(real_data):
    files = sorted((real_data / "data/isic2017-validation-masks").glob("*.png"))[::30]
    for number, size in enumerate([(256, 192), (256, 192), (600, 450), (1504, 1129)]):
        masks = (Image.open(file).resize(size, 0) for file in files[number : number + 2])
        truth, other = (np.asarray(mask) > 128 for mask in masks)
        assert_matches_monai(truth, other)
        assert_matches_monai(truth, np.roll(truth, size[0] // 90, 1))


def test_specks_far_apart_and_full_frames_match_monai():
    generator = np.random.default_rng(0)
    for first, second in [(0.001, 0.002), (0.5, 0.9), (1, 0.01)]:
        noise = generator.random((2, 120, 160))
        assert_matches_monai(noise[0] < first, noise[1] < second)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=7)))
def test_the_boundary_of_runs_is_that_of_pixels(mask):
    assert np.array_equal(boundary(RLE.of(mask)), np.argwhere(mask ^ binary_erosion(mask)))


def test_empty_masks_have_finite_scores_that_reward_no_failure():
    empty, lesion = np.zeros((30, 40), bool), np.eye(30, 40, dtype=bool)
    rows = [scored(empty, empty), scored(lesion, empty), scored(empty, lesion)]
    assert [[row[name] for name in ALL_METRICS[len(METRICS) :]] for row in rows] == [
        [1, 0, 0, 1],
        [0, 50, 50, 0],
        [0, 50, 50, 0],
    ]
    for some in (rows, rows[1:2]):
        summary = json.loads(json.dumps(summarise(some), allow_nan=False))
        for name in ALL_METRICS:
            assert summary["ci95"][name]["low"] <= summary[name] <= summary["ci95"][name]["high"]


def test_rows_of_an_older_bundle_are_summarised_without_the_newer_scores():
    summary = summarise([dict.fromkeys(ALL_METRICS, 0.5), dict.fromkeys(METRICS, 0.7)])
    assert tuple(summary["ci95"]) == METRICS and "hd95" not in summary
