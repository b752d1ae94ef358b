import numpy as np
import pytest
from scipy import stats

from tests.core.features.source import Source
from tests.core.features.voicing import voice
from voicelr.core.errors import UnusableError
from voicelr.core.features.f0 import F0, F0Distribution

SKEWED = Source(voice(110 + 60 * np.linspace(0, 1, 48000) ** 3))


def test_only_voiced_frames_of_speech_give_values():
    samples = np.r_[voice(np.full(16000, 200.0)), np.zeros(16000), voice(np.full(16000, 100.0))]
    semitones = F0(scale="semitones").extract(Source(samples, active=np.arange(300) < 190))
    assert 95 <= len(semitones) <= 103
    assert np.median(semitones) == pytest.approx(12, abs=0.05)


def kernel_estimate(values):
    width = 0.9 * min(values.std(ddof=1), stats.iqr(values) / 1.34) * len(values) ** -0.2
    return stats.gaussian_kde(values, width / values.std(ddof=1))


def test_the_six_parameters_agree_with_scipy():
    values = F0().extract(SKEWED)[:, 0].astype(float)
    grid = np.linspace(100, 180, 4000)
    density = kernel_estimate(values)(grid)
    moments = [values.mean(), values.std(ddof=1), stats.skew(values), stats.kurtosis(values)]
    expected = [*moments, grid[density.argmax()], density.max()]
    np.testing.assert_allclose(F0Distribution(part_s=2).extract(SKEWED), [expected], rtol=2e-3)


def test_percentiles_come_with_their_densities():
    values = F0().extract(SKEWED)[:, 0].astype(float)
    points = stats.scoreatpercentile(values, [5, 30, 50, 70, 95])
    vectors = F0Distribution(parameters="percentiles", part_s=2).extract(SKEWED)
    np.testing.assert_allclose(vectors, [[*points, *kernel_estimate(values)(points)]], rtol=1e-4)


def test_each_part_gives_a_finite_vector_even_for_a_monotone():
    vectors = F0Distribution().extract(Source(voice(np.full(56000, 100.0))))
    assert vectors.shape == (3, 6)
    assert np.isfinite(vectors).all()


def test_too_little_voicing_is_refused():
    with pytest.raises(UnusableError, match="need 5 s"):
        F0Distribution(part_s=5).extract(SKEWED)
