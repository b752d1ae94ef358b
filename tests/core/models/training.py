"""Synthetic speakers, and what a job does with a method."""

import numpy as np

from voicelr.core.models.method import Example


def voices(speakers, recordings, frames, dimensions, seed=0, spread=0.5):
    """For each speaker, recordings of eight shared sounds, each of which the speaker shifts in a way of their own."""
    shared = np.random.default_rng(0)
    sounds = 2 * shared.normal(size=(8, dimensions))
    traits = shared.normal(size=(6, 8 * dimensions)) / np.sqrt(6)
    rng = np.random.default_rng(seed + 1)
    result = []
    for _ in range(speakers):
        own = sounds + spread * (rng.normal(size=6) @ traits).reshape(sounds.shape)
        lengths = frames + rng.integers(frames // 4 + 1, size=recordings)
        result.append([(own[rng.integers(8, size=n)] + rng.normal(size=(n, dimensions))).astype("f4") for n in lengths])
    return result


def frozen(arrays):
    """As the store may return them, so that a method which writes to its input fails."""
    for array in arrays.values():
        assert isinstance(array, np.ndarray)
        array.flags.writeable = False
    return arrays


def train(method, speakers, shards=3):
    parts = [[] for _ in range(shards)]
    for speaker, recordings in enumerate(speakers):
        parts[speaker * shards // len(speakers)] += [Example(frames, speaker) for frames in recordings]
    model = {}
    for stage in method.stages():
        model = frozen(stage.update(model, [frozen(stage.accumulate(model, part)) for part in parts]))
    return model


def scores(method, model, known, questioned):
    return method.score(model, frozen(method.enrol(model, known)), frozen(method.prepare(model, questioned)))
