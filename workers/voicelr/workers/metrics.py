"""What a process that runs steps counts. No label ever holds a case's or a speaker's name."""

from prometheus_client import Counter, Histogram

STEP_SECONDS = Histogram("voicelr_step_seconds", "Time taken to compute a step.", ["step"])
CACHE_READS = Counter("voicelr_cache_reads", "Reads of a stored value, by whether it was in memory.", ["result"])
TRIALS = Counter("voicelr_trials", "Trials scored.")
