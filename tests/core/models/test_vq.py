import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from tests.core.models.training import scores, train, voices
from voicelr.core.models.vq import Vq


def test_the_score_is_the_fall_in_distortion_under_scikit_learns_k_means():
    population = [[frames * np.float32([1, 50, 0.1]) + 9 for frames in each] for each in voices(11, 2, 1200, 3)]
    method, (known, questioned) = Vq(codewords=5, relevance=0), population.pop()
    model = train(method, population)
    everyone = np.concatenate([frames for each in population for frames in each]).astype(float)
    ours, theirs = ((frames - everyone.mean(axis=0)) / everyone.std(axis=0) for frames in (known, questioned))
    own = KMeans(5, init=model["codebook"], max_iter=10, tol=0).fit(ours).cluster_centers_
    typical, similar = (cdist(theirs, book, "sqeuclidean").min(axis=1).mean() for book in (model["codebook"], own))
    assert scores(method, model, [[known]], [questioned])[0, 0] == pytest.approx(typical - similar, abs=1e-5)


def test_relevance_counts_the_populations_codeword_as_that_many_vectors():
    method = Vq(codewords=1, relevance=3)
    model = train(method, [[np.float32([[-1], [1], [-1], [1]])]])
    # One vector at 4 and three at 0 put the codeword at 1.
    assert scores(method, model, [[np.float32([[4]])]], [np.float32([[2]])])[0, 0] == pytest.approx(2**2 - 1**2)
