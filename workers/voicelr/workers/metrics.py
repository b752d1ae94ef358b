"""What a process that runs steps or jobs counts. No label ever holds a case's or a speaker's name."""

from collections import deque

import numpy as np
from prometheus_client import Counter, Histogram

from voicelr.core.arrays import Floats

STEP_SECONDS = Histogram("voicelr_step_seconds", "Time taken to compute a step.", ["step"])
CACHE_READS = Counter("voicelr_cache_reads", "Reads of a stored value, by whether it was in memory.", ["result"])
TRIALS = Counter("voicelr_trials", "Trials scored.")
JOBS = Counter("voicelr_jobs", "Jobs that have ended: OK, or the reason.", ["kind", "outcome"])

LIVE_SCORES: deque[tuple[str, list[float]]] = deque(maxlen=64)
"""Unbounded log10 LRs with their calibration's key, until a cluster's worker passes them on to measure drift."""

_LIVE_SAMPLE = 250


def note_scores(calibration: str, log10_lr: Floats) -> None:
    """Note a sample of one step's results."""
    if len(scored := log10_lr[~np.isnan(log10_lr)]):
        sample = np.random.default_rng(0).choice(scored, min(len(scored), _LIVE_SAMPLE), replace=False)
        LIVE_SCORES.append((calibration, sample.tolist()))
