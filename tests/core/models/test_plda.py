import numpy as np
import pytest
from scipy.stats import multivariate_normal

from voicelr.core.errors import RefusedError
from voicelr.core.models.plda import Plda, fit_plda, unit_length, whitening


def population(speakers, between, seed=0):
    """One to four vectors a speaker, with the given variances between speakers and 1 within."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(speakers), rng.integers(1, 5, size=speakers))
    means = rng.normal(size=(speakers, len(between))) * np.sqrt(between)
    return means[labels] + rng.normal(size=(len(labels), len(between))), labels


def test_scores_equal_the_ratio_of_joint_normal_densities():
    rng = np.random.default_rng(0)
    plda = Plda(rng.normal(size=3), rng.normal(size=(3, 3)), np.array([4, 1, 0.0]))
    back = np.linalg.inv(plda.axes)
    within, between = back.T @ back, back.T @ np.diag(plda.between) @ back

    def one_speaker(vectors):
        n = len(vectors)
        covariance = np.kron(np.eye(n), within) + np.kron(np.ones((n, n)), between)
        return multivariate_normal(np.tile(plda.mean, n), covariance).logpdf(np.ravel(vectors))

    known, questioned = [rng.normal(size=(n, 3)) for n in (1, 4)], rng.normal(size=(3, 3))
    expected = [[one_speaker([*k, q]) - one_speaker(k) - one_speaker([q]) for q in questioned] for k in known]
    np.testing.assert_allclose(plda.enrol(known) @ plda.prepare(questioned).T, expected, atol=1e-9)


def test_a_large_population_gives_the_true_variances_in_falling_order():
    vectors, labels = population(20_000, [0.5, 9, 2])
    mixed = vectors @ np.array([[1, 0.5, 0], [0, 2, 1], [1, 0, 1]]) + 5
    np.testing.assert_allclose(fit_plda(mixed, labels).between, [9, 2, 0.5], rtol=0.06)
    np.testing.assert_allclose(fit_plda(mixed, labels, dimensions=2).between, [9, 2], rtol=0.06)


def test_fewer_speakers_than_dimensions_still_separate_new_speakers():
    plda = fit_plda(*population(15, np.ones(100)))
    vectors, labels = population(40, np.ones(100), seed=1)
    result = plda.enrol(vectors[:, None]) @ plda.prepare(vectors).T
    same = labels[:, None] == labels
    assert np.mean(result[same & ~np.eye(len(labels), dtype=bool)] > 0) > 0.9
    assert np.mean(result[~same] < 0) > 0.9


def test_whitening_gives_unit_covariance():
    vectors = np.random.default_rng(0).normal(size=(5000, 2)) @ np.array([[2, 1], [0, 1]])
    np.testing.assert_allclose(np.cov((vectors @ whitening(vectors, 5000)).T), np.eye(2), atol=0.01)


def test_length_normalisation_leaves_a_zero_vector_finite():
    np.testing.assert_allclose(unit_length(np.array([[3.0, 4.0], [0, 0]])), [[0.6, 0.8], [0, 0]])


def test_speakers_with_one_vector_each_are_refused():
    with pytest.raises(RefusedError, match="at least 5 population speakers"):
        fit_plda(np.random.default_rng(0).normal(size=(30, 4)), np.arange(30))


def test_copies_of_recordings_are_refused():
    with pytest.raises(RefusedError, match="copies"):
        fit_plda(np.random.default_rng(0).normal(size=(10, 4)).repeat(3, axis=0), np.arange(10).repeat(3))
