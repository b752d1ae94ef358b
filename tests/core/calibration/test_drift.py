import numpy as np
import pytest
from scipy import stats

from voicelr.core.calibration.drift import drift

random = np.random.default_rng(0)
SAME, DIFFERENT = random.normal(3, 1, 5000), random.normal(-3, 1, 5000)


@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_any_share_of_same_speaker_pairs_is_no_drift(share):
    draws = np.random.default_rng(1)
    live = draws.normal(np.where(draws.random(1000) < share, 3, -3))
    assert drift(live, SAME, DIFFERENT) < 0.06


def test_shift_gives_the_kolmogorov_smirnov_distance():
    live = np.random.default_rng(2).normal(-4, 1, 1000)
    assert drift(live, SAME, DIFFERENT) == pytest.approx(stats.ks_2samp(live, DIFFERENT).statistic)


def test_tied_scores_are_no_drift():
    assert drift(np.zeros(60), np.ones(5), np.zeros(9)) == 0
