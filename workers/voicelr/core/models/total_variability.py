"""The total variability model (Dehak et al. 2011): a recording's means are the UBM's plus loadings times its i-vector.

Loadings have the shape (components, features, dimensions), in units of the UBM's standard deviations.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from voicelr.core.arrays import Arrays, Floats, Frames
from voicelr.core.models.gmm import Gmm, posteriors, powers

_BATCH = 128  # Recordings at a time, each of which has a square matrix.


def random_loadings(ubm: Gmm, dimensions: int) -> Frames:
    """Where EM starts. The seed is fixed."""
    normal = np.random.default_rng(0).standard_normal((*ubm.means.shape, dimensions), np.float32)
    return normal * np.float32(0.1 * dimensions**-0.5)


def extract(ubm: Gmm, loadings: Frames, recordings: Sequence[Frames]) -> Floats:
    """One i-vector for each recording: the mean of its posterior."""
    batches = _batches(ubm, loadings, recordings)
    vectors = [np.linalg.solve(precisions, linear[..., None])[..., 0] for _, _, precisions, linear in batches]
    return np.concatenate([np.empty((0, loadings.shape[2])), *vectors])


def expect(ubm: Gmm, loadings: Frames, recordings: Sequence[Frames]) -> Arrays:
    """The E step's sums (Kenny et al. 2005). They travel as float32, and symmetric matrices as their upper halves."""
    components, features, dimensions = loadings.shape
    rows, columns = np.triu_indices(dimensions)
    weighted, prior = np.zeros((components, len(rows))), np.zeros(len(rows))
    cross = np.zeros((components * features, dimensions))
    for counts, first, precisions, linear in _batches(ubm, loadings, recordings):
        covariances = np.linalg.inv(precisions)
        means = (covariances @ linear[..., None])[..., 0]
        moments = covariances[:, rows, columns] + means[:, rows] * means[:, columns]
        weighted += counts.T @ moments
        cross += first.T @ means
        prior += moments.sum(axis=0)
    return {
        "weighted": weighted.astype(np.float32),
        "cross": cross.astype(np.float32).reshape(loadings.shape),
        "prior": prior,
        "recordings": np.array(len(recordings)),
    }


def maximise(sums: Arrays) -> Frames:
    """The M step, then the minimum divergence step, which restores the i-vectors' unit covariance."""
    cross = sums["cross"]
    dimensions = cross.shape[2]
    # The ridge, a thousandth of a frame, gives a component that no frame reaches loadings of 0.
    weighted = _symmetric(sums["weighted"], dimensions) + 1e-3 * np.eye(dimensions)
    loadings = np.linalg.solve(weighted, cross.mT).mT
    root = np.linalg.cholesky(_symmetric(sums["prior"] / sums["recordings"], dimensions))
    return np.asarray(loadings @ root, np.float32)


def _batches(
    ubm: Gmm, loadings: Frames, recordings: Sequence[Frames]
) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
    """Counts and first-order statistics, then the i-vectors' precisions and their products with the means."""
    components, _, dimensions = loadings.shape
    exact = loadings.astype(np.float64)
    grams = (exact.mT @ exact).reshape(components, -1)
    for start in range(0, len(recordings), _BATCH):
        counts, first = _statistics(ubm, recordings[start : start + _BATCH])
        precisions = counts @ grams
        precisions[:, :: dimensions + 1] += 1
        yield counts, first, precisions.reshape(-1, dimensions, dimensions), first @ exact.reshape(-1, dimensions)


def _statistics(ubm: Gmm, recordings: Sequence[Frames]) -> tuple[Floats, Floats]:
    """For each recording, the components' counts, and one row of all their summed, standardised deviations."""
    centre = ubm.centre()
    coefficients = ubm.coefficients(centre)
    sums = np.zeros((len(recordings), len(coefficients), 1 + len(centre)))
    for total, frames in zip(sums, recordings, strict=True):
        for rows in powers(frames, centre):
            total += posteriors(coefficients, rows) @ rows[:, : 1 + len(centre)]
    first = sums[..., 1:] - sums[..., :1] * (ubm.means - centre)
    first *= ubm.variances**-0.5
    return sums[..., 0].copy(), first.reshape(len(recordings), -1)


def _symmetric(halves: np.ndarray, size: int) -> Floats:
    rows, columns = np.triu_indices(size)
    whole = np.empty((*halves.shape[:-1], size, size))
    whole[..., rows, columns] = whole[..., columns, rows] = halves
    return whole
