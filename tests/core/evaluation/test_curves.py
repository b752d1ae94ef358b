import numpy as np
import pytest
from llreval.cllr import cross_entropy as llreval_cross_entropy
from llreval.pav_rocch import PAV, ROCCH

from tests.core.simulated_trials import simulated_trials, true_log10_lr
from voicelr.core.evaluation import curves
from voicelr.core.evaluation.pav import pav_blocks

TRIALS = simulated_trials(40)
SAME, LOG10_LR = TRIALS.same_speaker, 1.5 * true_log10_lr(TRIALS.scores)
BLOCKS, ORACLE = pav_blocks(LOG10_LR, SAME), PAV(LOG10_LR, SAME.astype(int))


def test_tippett_curves_give_the_share_on_each_side_in_few_points():
    values = np.random.default_rng(0).normal(size=50_000)
    rising, falling = curves.tippett(values, True), curves.tippett(values, False)
    assert len(rising.x) < 500
    assert rising.y[1:] == pytest.approx([np.mean(values <= x) for x in rising.x[1:]])
    assert falling.y[1:] == pytest.approx([np.mean(values > x) for x in falling.x[1:]])
    assert (rising.x[0], rising.x[-1]) == (values.min(), values.max())


def test_convex_hull_passes_through_llrevals_corners():
    misses, false_alarms = ROCCH(ORACLE).Pmiss_Pfa()
    points = np.column_stack(curves.convex_hull(BLOCKS))
    assert all(np.abs(points - corner).sum(axis=1).min() < 1e-9 for corner in zip(false_alarms, misses, strict=True))


@pytest.mark.parametrize("log10_odds", [-2.0, 0.0, 1.0])
def test_cross_entropy_is_llrevals_before_and_after_pav(log10_odds):
    prior, odds = 1 / (1 + 10**-log10_odds), np.array([log10_odds])
    best = curves.optimal_log10_lr(BLOCKS)[np.searchsorted(BLOCKS.lowest, LOG10_LR, "right") - 1].clip(-99, 99)
    found = curves.cross_entropy(LOG10_LR, SAME, odds), curves.least_cross_entropy(BLOCKS, odds)
    for bits, log10_lr in zip(found, (LOG10_LR, best), strict=True):
        expected = llreval_cross_entropy(np.log(10) * log10_lr[SAME], np.log(10) * log10_lr[~SAME], prior)
        assert bits[0] == pytest.approx(expected, rel=1e-3)
