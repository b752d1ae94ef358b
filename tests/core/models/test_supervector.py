import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.mixture import GaussianMixture

from tests.core.models.training import scores, train, voices
from voicelr.core.models.supervector import Supervector

METHOD = Supervector(components=8, relevance=8.0)


def without_axes(model):
    return model | {"nuisance": model["nuisance"][:0]}


def misses(method, model, tested):
    found = scores(method, model, [own[:1] for own in tested], [own[1] for own in tested])
    return 1 - roc_auc_score(np.eye(len(tested)).ravel(), found.ravel())


@pytest.mark.parametrize("variances", [False, True])
def test_without_nuisance_axes_the_score_is_the_cosine_of_scaled_map_parameters(variances):
    method = Supervector(components=8, relevance=8.0, variances=variances)
    model = without_axes(train(method, voices(20, 1, 300, 6)))
    mixture = GaussianMixture(8, covariance_type="diag")
    mixture.weights_, mixture.means_ = model["weights"], model["means"]
    mixture.precisions_cholesky_ = model["variances"] ** -0.5

    def supervector(frames):
        posteriors = mixture.predict_proba(frames.astype(float))
        counts = posteriors.sum(axis=0)[:, None]
        means = (posteriors.T @ frames + 8 * model["means"]) / (counts + 8)
        squares = np.einsum("tc,tcd->cd", posteriors, (frames[:, None] - model["means"]) ** 2)
        spreads = (squares + 24 * model["variances"]) / (counts + 24)
        shifts = [(means - model["means"]) / model["variances"] ** 0.5, (spreads / model["variances"] - 1) / 2**0.5]
        return (np.hstack(shifts[: 1 + variances]) * model["weights"][:, None] ** 0.5).ravel() - model["centre"]

    tested = voices(3, 3, 300, 6, seed=1)
    expected = cosine_similarity(
        [supervector(np.concatenate(own[:2])) for own in tested], [supervector(own[2]) for own in tested]
    )
    found = scores(method, model, [own[:2] for own in tested], [own[2] for own in tested])
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_variances_tell_apart_speakers_whose_means_are_alike():
    def spread_out(speakers, seed):
        random = np.random.default_rng(seed)
        spreads = np.exp(0.2 * random.normal(size=(speakers, 1, 1, 6)))
        return list((spreads * random.normal(size=(speakers, 2, 700, 6))).astype("f4"))

    def missed(variances):
        method = Supervector(components=1, variances=variances)
        return misses(method, train(method, spread_out(40, 0)), spread_out(30, 1))

    assert missed(True) < 0.05 < 0.4 < missed(False)


def test_the_three_main_axes_between_speakers_are_brought_down_to_the_fourth():
    population = voices(40, 1, 300, 6)
    model = train(METHOD, population)
    before = METHOD.enrol(without_axes(model), population)["rows"].astype(float)
    spreads = np.linalg.svd(before, compute_uv=False)
    after = np.linalg.svd(before - before @ model["nuisance"].T @ model["nuisance"], compute_uv=False)
    assert spreads[0] > 1.2 * spreads[3]
    np.testing.assert_allclose(after, np.minimum(spreads, spreads[3]), atol=1e-3)


@pytest.mark.parametrize("speakers", [1, 2, 3])
def test_a_population_of_very_few_speakers_gives_finite_scores(speakers):
    tested = voices(2, 1, 300, 6, seed=1)
    model = train(METHOD, voices(speakers, 1, 300, 6), shards=1)
    assert np.isfinite(scores(METHOD, model, tested, tested[0])).all()


def test_damping_the_axes_on_which_sessions_differ_separates_speakers_better():
    def in_channels(speakers, seed):
        random = np.random.default_rng(seed)
        return [[frames + np.float32(0.4 * random.normal()) for frames in own] for own in speakers]

    model = train(METHOD, in_channels(voices(40, 3, 700, 6, spread=0.2), 0))
    tested = in_channels(voices(30, 2, 700, 6, seed=1, spread=0.2), 1)
    assert misses(METHOD, model, tested) < misses(METHOD, without_axes(model), tested) / 2
