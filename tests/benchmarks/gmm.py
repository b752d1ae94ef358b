"""GMM-UBM with 256 Gaussians in 60 dimensions: scoring beside Kaldi, and an EM pass beside scikit-learn."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from tests.benchmarks import kaldi_models as kaldi
from tests.benchmarks.speech_frames import model, recordings
from tests.benchmarks.table import best_seconds, row
from voicelr.core.models.gmm import Gmm, map_adapt, refit, statistics
from voicelr.core.models.gmm_ubm import GmmUbm

MODEL = model()
UBM, FLOOR = Gmm.of(MODEL), MODEL["floor"]


def kaldi_trials_a_second(known, questioned, ours):
    """Like ours, it is not charged for enrolment, for choosing the Gaussians or for the UBM's likelihoods."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kaldi.write_features(folder / "features", questioned)
        kaldi.write_gmm(folder / "ubm", UBM)
        kaldi.write_gmm(folder / "one", UBM._replace(means=map_adapt(UBM, statistics(UBM, known), 16, FLOOR).means))
        kaldi.run(folder, "gmm-gselect --n=5 ubm ark:features ark:best")
        command = "gmm-global-get-frame-likes --average=true --gselect=ark:best {0} ark:features ark,t:{0}.txt"
        kaldi.run(folder, command.format("ubm"))
        seconds = kaldi.seconds(folder, command.format("one"))
        theirs = np.loadtxt(folder / "one.txt", usecols=1) - np.loadtxt(folder / "ubm.txt", usecols=1)
    # Kaldi takes other Gaussians for the odd frame whose first and last choices are 4 apart, as if they were a range.
    np.testing.assert_allclose(ours, theirs, atol=5e-3)
    return len(questioned) / seconds


def kaldi_rate(frames):
    method, known, questioned = GmmUbm(), recordings(1, 1000)[0], recordings(128, frames)
    ours = method.score(MODEL, method.enrol(MODEL, [[known]]), method.prepare(MODEL, questioned))[0]
    return kaldi_trials_a_second([known], questioned, ours)


def scoring():
    method = GmmUbm()
    known = [[each] for each in recordings(512, 1000)]
    enrolled = method.enrol(MODEL, known)
    for frames in (2200, 2400):
        questioned = recordings(32, frames)
        prepared = method.prepare(MODEL, questioned)
        rate = 512 * 32 / best_seconds(lambda block=prepared: method.score(MODEL, enrolled, block))
        peer = kaldi_rate(frames) if kaldi.installed() else None
        row(f"GMM-UBM scoring, top 5, {frames:,} frames, 512 models", "trials/s", rate, "Kaldi", peer)
    one = method.enrol(MODEL, known[:1]), method.prepare(MODEL, questioned[:1])
    row("GMM-UBM scoring, 1 x 1", "trials/s", 1 / best_seconds(lambda: method.score(MODEL, *one)))


def training():
    """Both on float32. Ten passes, since scikit-learn adds an E step at the end."""
    frames = np.concatenate(recordings(100, 300))
    weights, means, variances = (part.astype(np.float32) for part in UBM)
    start = {"weights_init": weights / weights.sum(), "means_init": means, "precisions_init": 1 / variances}
    peer = GaussianMixture(256, covariance_type="diag", max_iter=10, tol=0, **start)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        theirs = best_seconds(lambda: peer.fit(frames), repeats=3)
    ours = best_seconds(lambda: refit(UBM, frames, FLOOR, 10), repeats=3)
    row("An EM pass, 256 x 60", "frames/s", 10 * len(frames) / ours, "scikit-learn", 10 * len(frames) / theirs)


if __name__ == "__main__":
    scoring()
    training()
