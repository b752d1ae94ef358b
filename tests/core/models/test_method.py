"""What every method must do."""

import numpy as np
import pytest

from tests.core.models.training import scores, train, voices
from voicelr.core.errors import RefusedError
from voicelr.core.models.gmm_ubm import GmmUbm
from voicelr.core.models.ivector import Ivector
from voicelr.core.models.mvkd import Mvkd
from voicelr.core.models.vq import Vq

METHODS = {
    "gmm-fast": GmmUbm(components=12, iterations=2),
    "gmm-all": GmmUbm(components=8, iterations=2, adapt="all"),
    "gmm-alone": GmmUbm(components=8, iterations=2, relevance=0),
    "vq": Vq(codewords=12),
    "ivector": Ivector(components=8, ubm_iterations=2, dimensions=8, iterations=4, piece_vectors=200),
    "mvkd": Mvkd(),
}
POPULATION = voices(40, 1, 600, 12, spread=0.8)
SPEAKERS = voices(20, 3, 600, 12, seed=1, spread=0.8)
KNOWN, QUESTIONED = [each[:2] for each in SPEAKERS], [each[2] for each in SPEAKERS]


@pytest.fixture(scope="module", params=METHODS)
def trained(request):
    method = METHODS[request.param]
    return method, train(method, POPULATION)


def test_new_speakers_score_higher_against_themselves(trained):
    block, same = scores(*trained, KNOWN, QUESTIONED), np.eye(len(KNOWN), dtype=bool)
    assert np.mean(block[same][:, None] > block[~same]) > 0.95


def test_a_score_does_not_depend_on_its_block(trained):
    block = scores(*trained, KNOWN, QUESTIONED)
    np.testing.assert_allclose(scores(*trained, KNOWN[::-3], QUESTIONED[7:2:-1]), block[::-3, 7:2:-1], atol=1e-5)
    np.testing.assert_allclose(scores(*trained, KNOWN[4:5], QUESTIONED[9:10]), block[4:5, 9:10], atol=1e-5)


def test_training_repeats_exactly(trained):
    method, model = trained
    np.testing.assert_equal(train(method, POPULATION), model)


def test_one_vector_a_side_gives_a_finite_score(trained):
    assert np.isfinite(scores(*trained, [[KNOWN[0][0][:1]]], [QUESTIONED[1][:1]])).all()


def test_an_empty_shard_is_harmless(trained):
    method, _ = trained
    assert np.isfinite(scores(method, train(method, POPULATION[:10], shards=12), KNOWN[:2], QUESTIONED[:2])).all()


def test_an_empty_population_is_refused(trained):
    with pytest.raises(RefusedError, match="no recording"):
        train(trained[0], [])
