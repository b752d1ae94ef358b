import numpy as np
import pytest
from scipy.special import logsumexp, softmax

from tests.core.models.training import scores, train, voices
from voicelr.core.errors import RefusedError
from voicelr.core.models.gmm import Gmm
from voicelr.core.models.gmm_ubm import GmmUbm


def log_joint(gmm, frames):
    deviations = frames[:, None].astype(float) - gmm.means
    return np.log(gmm.weights) - 0.5 * (deviations**2 / gmm.variances + np.log(2 * np.pi * gmm.variances)).sum(axis=2)


def plain_map(ubm, frames, method, floor):
    frames = frames.astype(float)
    posteriors = softmax(log_joint(ubm, frames), axis=1) + 1e-300
    n = posteriors.sum(axis=0)[:, None]
    alpha = n / (n + method.relevance)
    means = alpha * (posteriors.T @ frames) / n + (1 - alpha) * ubm.means
    if method.adapt == "means":
        return ubm._replace(means=means)
    squares = alpha * (posteriors.T @ frames**2) / n + (1 - alpha) * (ubm.variances + ubm.means**2)
    weights = (alpha * n / len(frames))[:, 0] + (1 - alpha[:, 0]) * ubm.weights
    return Gmm(weights / weights.sum(), means, np.maximum(squares - means**2, floor))


def plain_scores(method, model, known, questioned, top=None):
    ubm = Gmm.of(model)
    result = np.empty((len(known), len(questioned)))
    for i, recordings in enumerate(known):
        speaker = plain_map(ubm, np.concatenate(recordings), method, model["floor"])
        for j, frames in enumerate(questioned):
            background = log_joint(ubm, frames)
            best = np.argsort(-background, axis=1)[:, :top]
            ours, theirs = (np.take_along_axis(each, best, 1) for each in (log_joint(speaker, frames), background))
            result[i, j] = np.mean(logsumexp(ours, axis=1) - logsumexp(theirs, axis=1))
    return result


def trials(dimensions, frames=300):
    speakers = voices(4, 3, frames, dimensions, seed=1)
    return [recordings[:2] for recordings in speakers], [recordings[2] for recordings in speakers]


@pytest.fixture(scope="module")
def trained():
    method = GmmUbm(components=24, iterations=3)
    return method, train(method, voices(20, 1, 300, 12))


def test_fast_scores_equal_the_plain_form_on_the_best_five_components(trained):
    known, questioned = trials(12)
    questioned.append(np.concatenate(questioned * 4))  # Longer than one span.
    expected = plain_scores(*trained, known, questioned, top=5)
    np.testing.assert_allclose(scores(*trained, known, questioned), expected, atol=1e-5)


def test_fast_scores_are_close_to_the_plain_form_on_all_components(trained):
    np.testing.assert_allclose(scores(*trained, *trials(12)), plain_scores(*trained, *trials(12)), atol=2e-3)


def test_wild_frames_do_not_overflow(trained):
    known, questioned = trials(12)
    result = scores(*trained, [[known[0][0] + 300], known[1]], [questioned[0] + 300, questioned[1] * -1000])
    assert np.abs(result).max() < 82
    assert result[0, 0] > 70


@pytest.mark.parametrize(
    ("dimensions", "components", "adapt"), [(1, 3, "all"), (1, 20, "means"), (12, 1, "means"), (12, 7, "all")]
)
def test_general_scores_equal_the_plain_form(dimensions, components, adapt):
    method = GmmUbm(components=components, iterations=2, relevance=4, adapt=adapt)
    model = train(method, voices(12, 1, 200, dimensions))
    assert len(model["weights"]) == components
    expected = plain_scores(method, model, *trials(dimensions))
    np.testing.assert_allclose(scores(method, model, *trials(dimensions)), expected, atol=2e-5)


def test_relevance_0_fits_the_speaker_alone():
    method = GmmUbm(components=1, relevance=0)
    model = train(method, voices(12, 1, 200, 2))
    known, questioned = trials(2)
    frames = np.concatenate(known[0]).astype(float)
    alone = Gmm(np.ones(1), frames.mean(axis=0)[None], frames.var(axis=0)[None])
    expected = np.mean(log_joint(alone, questioned[1]) - log_joint(Gmm.of(model), questioned[1]))
    assert scores(method, model, known, questioned)[0, 1] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("relevance", [0, 1])
def test_a_handful_of_tokens_gives_finite_scores(relevance):
    method = GmmUbm(components=3, relevance=relevance, adapt="all")
    model = train(method, voices(6, 1, 3, 1))
    assert np.isfinite(scores(method, model, *trials(1, frames=1))).all()


def test_too_small_a_population_is_refused_with_what_is_needed():
    with pytest.raises(RefusedError, match="256 Gaussians need at least 1,024"):
        train(GmmUbm(), voices(3, 1, 100, 4))


def test_relevance_and_adaptation_do_not_change_the_stages():
    assert GmmUbm(relevance=2, adapt="all").stages() == GmmUbm().stages() != GmmUbm(components=64).stages()


def test_without_a_prior_a_gaussian_that_is_barely_reached_still_moves_to_the_speaker():
    frames = np.random.default_rng(0).normal(0, 0.1, (1000, 1)).astype("f4")
    model = {"weights": np.full(2, 0.5), "means": np.array([[0.0], [5.5]]), "variances": np.ones((2, 1))}
    method, model = GmmUbm(components=2, iterations=1, relevance=0), model | {"floor": np.full(1, 0.01)}
    _, slopes, curvatures = method.enrol(model, [[frames]])["coefficients"][0].T
    np.testing.assert_allclose(2.75 - slopes / curvatures / 2, 0, atol=0.1)
