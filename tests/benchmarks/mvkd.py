"""MVKD beside lir, with 200 background speakers, 10 variables and unequal numbers of tokens."""

import numpy as np
from lir.lrsystems.two_level import TwoLevelModelNormalKDE

from tests.benchmarks.table import best_seconds, row
from tests.core.models.training import train
from voicelr.core.models.mvkd import Mvkd

RNG = np.random.default_rng(0)
MOST = 40


def tokens(counts):
    return [2 * RNG.normal(size=10) + RNG.normal(size=(count, 10)) for count in counts]


def padded(samples):
    return np.array([np.pad(each, ((0, MOST - len(each)), (0, 0)), constant_values=np.nan) for each in samples])


def main():
    # The two estimate the covariances alike only where the background is balanced.
    population = tokens([20] * 200)
    known, questioned = (tokens(RNG.integers(3, MOST, size=size)) for size in (512, 32))
    method = Mvkd()
    model = train(method, [[each] for each in population])
    peer = TwoLevelModelNormalKDE().fit_on_unpaired_instances(np.concatenate(population), np.arange(200).repeat(20))
    peer.kernel_bandwidth_sq = (4 / (21 * 200)) ** (2 / 14)  # Aitken and Lucy's rule, where lir has another.
    pairs = padded(questioned[:1] * len(known)), padded(known)

    def ours():
        return method.score(model, method.prepare(model, known), method.prepare(model, questioned))

    np.testing.assert_allclose(ours()[:, 0], peer.transform(*pairs) * np.log(10), atol=1e-6)
    theirs = 512 / best_seconds(lambda: peer.transform(*pairs), repeats=3)
    row("MVKD, 200 speakers x 10 variables", "trials/s", 512 * 32 / best_seconds(ours), "lir", theirs)


if __name__ == "__main__":
    main()
