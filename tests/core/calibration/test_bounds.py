import numpy as np
import pytest
from lir.algorithms.bayeserror import elub as lir_elub

from voicelr.core.calibration.bounds import elub


def sample(seed):
    """Ratios that range from useless to excellent, and from timid to overconfident."""
    rng = np.random.default_rng(seed)
    same = np.arange(rng.integers(20, 2000)) % rng.integers(2, 12) == 0
    separation = rng.uniform(0, 5)
    log10_lr = (rng.normal(size=len(same)) + separation * (same - 0.5)) * rng.uniform(0.1, 3) + rng.normal(0, 0.3)
    return log10_lr, same


def test_worked_example():
    counts = [990, 10, 90, 10]
    log10_lr, same = (
        np.log10(np.repeat([0.101, 1000, 1000, 0.101], counts)),
        np.repeat([False, False, True, True], counts),
    )
    assert 10 ** np.array(elub(log10_lr, same, np.ones(1100))) == pytest.approx([0.1122018, 79.4328235])


def test_bounds_agree_with_lir():
    for seed in range(60):
        log10_lr, same = sample(seed)
        expected = lir_elub(log10_lr.copy(), same.astype(int))
        assert elub(log10_lr, same, np.ones(len(same))) == pytest.approx(expected, abs=1e-9), seed


def test_weights_count_as_repeats_and_zero_as_absence():
    log10_lr, same = sample(1)
    counts = np.random.default_rng(0).integers(0, 3, len(same))
    repeated = elub(np.repeat(log10_lr, counts), np.repeat(same, counts), np.ones(counts.sum()))
    assert elub(log10_lr, same, counts.astype(float)) == repeated


def test_perfect_ratios_are_bounded_by_the_number_of_trials():
    same = np.arange(1100) < 100
    lower, upper = elub(np.where(same, 400.0, -400.0), same, np.ones(1100))
    assert (10**lower, 10**upper) == pytest.approx((1 / 100, 1000), rel=0.03)
