import numpy as np
import pytest
from scipy.stats import norm, rankdata

from voicelr.core.features.normalisation import normalise

FRAMES = np.random.default_rng(0).gamma(2, 3, (700, 4)).astype(np.float32)


def test_mean_normalisation_leaves_the_spread():
    np.testing.assert_allclose(normalise(FRAMES, "mean"), FRAMES - FRAMES.mean(axis=0), atol=1e-4)


def test_mean_variance_normalisation_standardises():
    expected = (FRAMES - FRAMES.mean(axis=0)) / FRAMES.std(axis=0)
    np.testing.assert_allclose(normalise(FRAMES, "mean-variance"), expected, atol=1e-4)


@pytest.mark.parametrize(("frame", "first"), [(0, 0), (400, 250), (699, 399)])
def test_warping_gives_the_normal_quantile_of_the_rank_within_three_seconds(frame, first):
    ranks = rankdata(FRAMES[first : first + 301], axis=0)[frame - first]
    np.testing.assert_allclose(normalise(FRAMES, "warp")[frame], norm.ppf((ranks - 0.5) / 301), atol=1e-5)


@pytest.mark.parametrize("how", ["mean", "mean-variance", "warp"])
def test_one_frame_normalises_to_zero(how):
    assert not normalise(FRAMES[:1], how).any()
