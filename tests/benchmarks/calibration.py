"""Calibration and its measures on simulated scores, beside scikit-learn and llreval on one core."""

import numpy as np
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from tests.benchmarks.table import best_seconds, row
from tests.core.simulated_trials import simulated_trials
from voicelr.core.calibration.calibrator import calibrate
from voicelr.core.calibration.logistic import regress
from voicelr.core.evaluation.measures import evaluate
from voicelr.core.evaluation.pairs import RESAMPLES


def one_fit(trials):
    """From a cold start, against the quickest of scikit-learn's solvers."""
    same, scores = trials.same_speaker, trials.scores
    weights = 0.5 / np.where(same, same.sum(), (~same).sum())

    def ours():
        design = np.vstack([np.ones(len(same)), ((scores - weights @ scores) / scores.std(axis=0)).T])
        return regress(design, np.where(same, 0.99, 0.01), weights, np.zeros(len(design)))

    peers = [LogisticRegression(C=1e6, solver=solver) for solver in ("lbfgs", "newton-cholesky", "liblinear")]
    peer = min(best_seconds(lambda model=model: model.fit(scores, same, len(same) * weights), 20) for model in peers)
    row(f"Logistic regression, {len(same):,} scores", "fits/s", 1 / best_seconds(ours, 200), "scikit-learn", 1 / peer)


def validation(trials):
    count, (calibrator, ratios) = len(trials.scores), calibrate(trials)
    size = f"{count:,} trials"
    row(f"Calibrate, bound and cross-validate, {size}", "trials/s", count / best_seconds(lambda: calibrate(trials), 1))
    row(f"Apply a calibration, {size}", "trials/s", count / best_seconds(lambda: calibrator.apply(trials.scores)))
    labels, log_lr = trials.same_speaker.astype(int), np.log(10) * ratios.log10_lr_unbounded
    ours = best_seconds(lambda: evaluate(trials, ratios), 1)
    peer = best_seconds(lambda: scoreslabels_2_eer_cllr_mincllr(log_lr, labels))
    row(f"Measures for a bootstrap, {size}", "samples/s", RESAMPLES / ours, "llreval", 1 / peer)


if __name__ == "__main__":
    with threadpool_limits(1):
        small = simulated_trials(50, 3, groups=2)
        one_fit(small)
        validation(small)
        validation(simulated_trials(500, 3))
