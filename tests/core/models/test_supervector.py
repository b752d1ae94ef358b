import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.mixture import GaussianMixture

from tests.core.models.training import scores, train, voices
from voicelr.core.models.supervector import Supervector

METHOD = Supervector(components=8, relevance=8.0)


def test_without_nuisance_axes_the_score_is_the_cosine_of_scaled_map_means():
    model = train(METHOD, voices(20, 1, 300, 6))
    assert not len(model["nuisance"])
    mixture = GaussianMixture(8, covariance_type="diag")
    mixture.weights_, mixture.means_ = model["weights"], model["means"]
    mixture.precisions_cholesky_ = model["variances"] ** -0.5

    def supervector(frames):
        posteriors = mixture.predict_proba(frames.astype(float))
        means = (posteriors.T @ frames + 8 * model["means"]) / (posteriors.sum(axis=0) + 8)[:, None]
        scale = np.sqrt(model["weights"][:, None] / model["variances"])
        return ((means - model["means"]) * scale).ravel() - model["centre"]

    tested = voices(3, 3, 300, 6, seed=1)
    expected = cosine_similarity(
        [supervector(np.concatenate(own[:2])) for own in tested], [supervector(own[2]) for own in tested]
    )
    found = scores(METHOD, model, [own[:2] for own in tested], [own[2] for own in tested])
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_damping_the_axes_on_which_sessions_differ_separates_speakers_better():
    def in_channels(speakers, seed):
        random = np.random.default_rng(seed)
        return [[frames + np.float32(0.4 * random.normal()) for frames in own] for own in speakers]

    model = train(METHOD, in_channels(voices(40, 3, 700, 6, spread=0.2), 0))
    tested = in_channels(voices(30, 2, 700, 6, seed=1, spread=0.2), 1)

    def misses(model):
        found = scores(METHOD, model, [own[:1] for own in tested], [own[1] for own in tested])
        return 1 - roc_auc_score(np.eye(30).ravel(), found.ravel())

    assert misses(model) < misses(model | {"nuisance": model["nuisance"][:0]}) / 2
