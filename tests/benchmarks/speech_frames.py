"""Frames of real speech, as `gmm-ubm` takes them, and a mixture of 256 Gaussians that other speakers trained.

Random frames would not do: the work depends on how many components share a frame.
"""

from functools import cache

import numpy as np
import soundfile

from tests.conftest import SHARED
from tests.core.features.source import Source
from tests.core.models.training import train
from tests.manifests import absolute_rows
from voicelr.core.audio.measure import measure_samples
from voicelr.core.recipe import parse_recipe

(PART,) = parse_recipe('preset = "gmm-ubm"').parts.values()


@cache
def _frames(manifest):
    signals = (soundfile.read(row["path"], dtype="float32") for row in absolute_rows(SHARED / "data/speech" / manifest))
    return [PART.front_end.extract(Source(each[0], active=measure_samples(*each).active)) for each in signals]


@cache
def model():
    return train(PART.model, [[frames] for frames in _frames("crowd.csv")])


def recordings(count, length):
    """Stretches of the population's frames, which overlap if there are too few."""
    frames = np.concatenate(_frames("population.csv"))
    return [frames[start : start + length] for start in np.linspace(0, len(frames) - length, count, dtype=int)]
