"""A Material that is held in memory."""

import numpy as np

from voicelr.core.audio.annotation import Interval, Tier
from voicelr.core.audio.speech import FRAME_RATE, Band, Speech


class Source:
    def __init__(self, samples=(), intervals=(), rows=(), band=Band.WIDE, active=None):
        active = np.ones(len(samples) * FRAME_RATE // band.rate, bool) if active is None else active
        self._speech = Speech(np.asarray(samples, np.float32), band, active)
        self._intervals, self._rows, self.notes = intervals, rows, []

    def speech(self):
        return self._speech

    def tiers(self):
        return (Tier("phones", tuple(Interval(*interval) for interval in self._intervals)),)

    def table(self):
        return self._rows

    def note(self, text):
        self.notes.append(text)
