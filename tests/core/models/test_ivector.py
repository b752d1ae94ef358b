import numpy as np
import pytest
from scipy.special import softmax

from tests.core.models.training import train, voices
from voicelr.core.errors import RefusedError
from voicelr.core.models.gmm import Gmm
from voicelr.core.models.gmm_ubm import GmmUbm
from voicelr.core.models.ivector import Ivector
from voicelr.core.models.total_variability import expect, extract, maximise, random_loadings

UBM = Gmm(np.full(3, 1 / 3), 30 * np.eye(3, 4), np.tile([1.0, 2, 0.5, 3], (3, 1)))


def test_an_ivector_is_the_ridge_regression_of_the_frames_on_the_loadings():
    rng = np.random.default_rng(0)
    ubm = UBM._replace(means=UBM.means / 20)
    loadings, frames = rng.normal(size=(3, 4, 2)).astype("f4"), rng.normal(size=(900, 4)).astype("f4")
    deviations = (frames[:, None] - ubm.means) / np.sqrt(ubm.variances)
    roots = np.sqrt(softmax(-0.5 * (deviations**2).sum(axis=2), axis=1))
    design = np.vstack([(roots[..., None, None] * loadings).reshape(-1, 2), np.eye(2)])
    expected = np.linalg.lstsq(design, np.r_[(roots[..., None] * deviations).ravel(), 0, 0])[0]
    np.testing.assert_allclose(extract(ubm, loadings, [frames])[0], expected, atol=1e-5)


def test_em_recovers_the_covariance_of_the_means():
    rng = np.random.default_rng(0)
    truth, owners = 0.5 * rng.normal(size=(3, 4, 2)), np.arange(30) % 3
    shifts = np.einsum("tfd,rd->rtf", truth[owners], rng.normal(size=(1000, 2)))
    recordings = rng.normal(UBM.means[owners] + shifts * UBM.variances[owners] ** 0.5, UBM.variances[owners] ** 0.5)
    loadings = random_loadings(UBM, 2)
    for _ in range(10):
        loadings = maximise(expect(UBM, loadings, recordings.astype("f4")))
    found, truth = loadings.reshape(12, 2), truth.reshape(12, 2)
    assert np.linalg.norm(found @ found.T - truth @ truth.T) < 0.08 * np.linalg.norm(truth @ truth.T)


def test_it_shares_its_ubm_with_gmm_ubm():
    ubm = GmmUbm(components=64).stages()
    assert Ivector(components=64).stages()[: len(ubm)] == ubm


def test_too_few_pieces_are_refused_with_what_is_needed():
    with pytest.raises(RefusedError, match=r"need more than 20 recordings.* gives 12"):
        train(Ivector(components=2, dimensions=20, piece_vectors=100), voices(6, 1, 190, 12))


def test_a_model_too_large_for_memory_is_invalid():
    with pytest.raises(ValueError, match="must not exceed"):
        Ivector(components=1024, dimensions=400)
