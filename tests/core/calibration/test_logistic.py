import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

from voicelr.core.calibration.logistic import regress


def problem(seed, parts):
    """Correlated, heavy-tailed scores, some of which point the wrong way."""
    rng = np.random.default_rng(seed)
    same = np.arange(1300) % 4 == 0
    scores = rng.normal(size=(parts, parts)) @ rng.standard_t(3, (parts, 1300)) + np.outer(
        rng.normal(2, 3, parts), same
    )
    design = np.vstack([np.ones(1300), scores / scores.std(axis=1, keepdims=True)])
    return design, np.where(same, 0.99, 0.01), rng.dirichlet(np.ones(1300))


def loss(coefficients, design, targets, weights):
    log_odds = coefficients @ design
    return weights @ (np.logaddexp(0, log_odds) - targets * log_odds), design @ (weights * (expit(log_odds) - targets))


@pytest.mark.parametrize("seed", range(12))
def test_optimum_is_that_of_a_general_bounded_minimiser(seed):
    parts = 1 + seed % 6
    data = problem(seed, parts)
    limits, options = [(None, None)] + parts * [(0, None)], {"ftol": 1e-15, "gtol": 1e-10}
    expected = minimize(loss, np.zeros(parts + 1), data, jac=True, bounds=limits, options=options).x
    assert regress(*data, np.zeros(parts + 1)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("start", [(30.0, 0.0), (-200.0, 50.0), (0.0, 500.0)])
def test_a_far_start_reaches_the_same_optimum(start):
    data = problem(3, 1)
    assert regress(*data, np.array(start)) == pytest.approx(regress(*data, np.zeros(2)), abs=1e-6)
