"""GMM supervectors (Campbell et al. 2006), with the variation within speakers damped, compared by their cosine."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Annotated

import numpy as np
from msgspec import Meta

from voicelr.core.arrays import Arrays, Floats, Frames
from voicelr.core.models.gmm import Gmm, statistics
from voicelr.core.models.method import Example, Method, Stage, add_up
from voicelr.core.models.ubm import ubm_stages

_PIECE_VECTORS = 700
_MOST_PIECES = 1500
_NUISANCE_AXES = 200


class CountVectors(Stage, frozen=True):
    def accumulate(self, model: Arrays, shard: Sequence[Example]) -> Arrays:
        return {"count": np.array(sum(len(example.frames) for example in shard))}

    def update(self, model: Arrays, statistics: Sequence[Arrays]) -> Arrays:
        return model | add_up(statistics)


class FitNuisance(Stage, frozen=True):
    """Leaves the population's `centre`, and the `nuisance` axes along which pieces of one speaker differ most."""

    relevance: float

    def accumulate(self, model: Arrays, shard: Sequence[Example]) -> Arrays:
        ubm = Gmm.of(model)
        means, deviations = [], []
        for _, examples in groupby(shard, lambda example: example.speaker):
            pieces = [
                piece
                for frames, _, _ in examples
                for piece in np.array_split(frames, max(1, round(len(frames) / _PIECE_VECTORS)))
            ]
            vectors = np.array([_supervector(ubm, [piece], self.relevance) for piece in pieces])
            means.append(vectors.mean(axis=0))
            deviations.append((vectors - means[-1])[: len(vectors) if len(vectors) > 1 else 0])
        step = math.ceil(model["count"] / _PIECE_VECTORS / _MOST_PIECES)
        return {
            "sum": np.asarray(np.sum(means, axis=0, dtype=np.float64)),
            "speakers": np.array(len(means)),
            "deviations": np.concatenate(deviations)[::step].copy(),
        }

    def update(self, model: Arrays, statistics: Sequence[Arrays]) -> Arrays:
        centre = sum(part["sum"] for part in statistics) / sum(part["speakers"] for part in statistics)
        deviations = np.concatenate([part["deviations"] for part in statistics], dtype=np.float64)
        variances, mixtures = np.linalg.eigh(deviations @ deviations.T)
        real = variances > 1e-4 * variances.max(initial=0)
        typical = np.median(variances[real]) if real.any() else 1.0
        variances, mixtures = variances[real][-_NUISANCE_AXES:], mixtures[:, real][:, -_NUISANCE_AXES:]
        # Whitening, with the median variance added in every direction, takes away this share along each axis.
        damping = 1 - (1 + variances / typical) ** -0.5
        nuisance = (mixtures * np.sqrt(damping / variances)).T @ deviations
        return model | {"centre": np.asarray(centre, np.float32), "nuisance": nuisance.astype(np.float32)}


class Supervector(Method, frozen=True, tag="supervector"):
    """A recording is its MAP-adapted means, scaled so that distance approximates the mixtures' divergence."""

    components: Annotated[int, Meta(ge=1, le=1024)] = 256
    iterations: Annotated[int, Meta(ge=1, le=50)] = 4
    relevance: Annotated[float, Meta(gt=0, le=10_000)] = 8.0

    def stages(self) -> Sequence[Stage]:
        return [*ubm_stages(self.components, self.iterations), CountVectors(), FitNuisance(relevance=self.relevance)]

    def enrol(self, model: Arrays, speakers: Sequence[Sequence[Frames]]) -> Arrays:
        ubm = Gmm.of(model)
        rows = np.array([_supervector(ubm, recordings, self.relevance) for recordings in speakers]) - model["centre"]
        rows -= rows @ model["nuisance"].T @ model["nuisance"]
        return {"rows": rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-30))}

    def prepare(self, model: Arrays, recordings: Sequence[Frames]) -> Arrays:
        return self.enrol(model, [[frames] for frames in recordings])

    def score(self, model: Arrays, enrolled: Arrays, questioned: Arrays) -> Floats:
        return np.asarray(enrolled["rows"] @ questioned["rows"].T, np.float64)


def _supervector(ubm: Gmm, recordings: Sequence[Frames], relevance: float) -> Frames:
    stats = statistics(ubm, recordings, relevance)
    shifts = stats.first / (stats.counts + relevance)[:, None]
    return np.asarray(shifts * np.sqrt(ubm.weights[:, None] / ubm.variances), np.float32).ravel()
