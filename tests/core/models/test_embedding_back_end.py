import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from tests.core.models.training import scores, train
from voicelr.core.errors import RefusedError
from voicelr.core.models.embedding import EmbeddingBackEnd
from voicelr.core.models.method import Example


def speakers(count, seed, shift=0.0):
    """Two recordings of three windows each. Sessions differ strongly along four of the 24 axes."""
    random = np.random.default_rng(seed)
    voices = random.normal(size=(count, 1, 1, 24)) + 3
    sessions = random.normal(size=(count, 2, 1, 24)) * np.where(np.arange(24) < 4, 4, 0.3)
    return list((voices + sessions + 0.3 * random.normal(size=(count, 2, 3, 24)) + shift).astype("f4"))


def area(method):
    tested = speakers(40, 1)
    model = train(method, speakers(200, 0))
    found = scores(method, model, [own[:1] for own in tested], [own[1] for own in tested])
    return roc_auc_score(np.eye(40).ravel(), found.ravel())


def test_cosine_scoring_is_the_cosine_about_the_population_s_mean():
    method, population, (one, other) = EmbeddingBackEnd(scoring="cosine"), speakers(30, 0), speakers(2, 1)
    centre = normalize(np.reshape(population, (-1, 24))).mean(axis=0)
    expected = cosine_similarity(*([normalize(own[0]).mean(axis=0) - centre] for own in (one, other)))
    np.testing.assert_allclose(scores(method, train(method, population), [one[:1]], [other[0]]), expected, atol=1e-5)


@pytest.mark.parametrize("scoring", ["whitened", "lda", "plda"])
def test_a_trained_back_end_learns_to_ignore_how_sessions_differ(scoring):
    assert area(EmbeddingBackEnd(scoring="cosine")) < 0.9
    assert area(EmbeddingBackEnd(scoring=scoring, dimensions=20)) > 0.95


def test_whitening_keeps_strangers_with_the_same_kind_of_voice_apart():
    def kinds(count, seed):
        random = np.random.default_rng(seed)
        voices = random.normal(size=(count, 1, 1, 24)) * np.where(np.arange(24) < 2, 5, 1)
        return list((voices + 0.5 * random.normal(size=(count, 2, 1, 24))).astype("f4"))

    def highest_of_strangers(method):
        tested = kinds(60, 1)
        found = scores(method, train(method, kinds(200, 0)), [own[:1] for own in tested], [own[1] for own in tested])
        return np.percentile(found[~np.eye(60, dtype=bool)], 95)

    assert highest_of_strangers(EmbeddingBackEnd()) < highest_of_strangers(EmbeddingBackEnd(scoring="cosine")) - 0.1


def test_each_condition_is_centred_on_its_own_mean():
    method, shift = EmbeddingBackEnd(scoring="cosine"), np.resize([6, -6], 24)
    sides = {"known": speakers(100, 0), "questioned": speakers(100, 0, shift)}
    shard = [Example(own[0], number, side) for side, group in sides.items() for number, own in enumerate(group)]
    (stage,) = method.stages()
    model = stage.update({}, [stage.accumulate({}, shard)])
    for group in sides.values():
        mean = normalize(np.concatenate([own[0] for own in group])).mean(axis=0)
        np.testing.assert_allclose((mean - model["centre"]) @ model["transform"], 0, atol=1e-6)


def test_whitening_is_refused_where_no_speaker_has_two_vectors():
    with pytest.raises(RefusedError, match="two recordings or a long one"):
        train(EmbeddingBackEnd(), [own[:1, :1] for own in speakers(30, 0)])
