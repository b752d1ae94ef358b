"""Which recordings a calibration may be used on: those that resemble the ones that it was validated on."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from voicelr.core.audio.speech import Band

SNR_CAP_DB = 30
SNR_MARGIN_DB = 5
SHORTEST_SHARE = 0.7


class Extent(msgspec.Struct, frozen=True):
    """What coverage is judged by. `amount` is net speech in seconds; a table has no band, and its amount is tokens."""

    band: Band | None
    amount: float
    snr_db: float = SNR_CAP_DB

    @property
    def capped_snr_db(self) -> float:
        return min(self.snr_db, SNR_CAP_DB)


def pool(extents: Sequence[Extent]) -> Extent:
    """Several recordings of one speaker: their speech adds up, and the narrowest and the noisiest set the rest."""
    bands = {extent.band for extent in extents}
    band = Band.TELEPHONE if Band.TELEPHONE in bands else extents[0].band
    return Extent(band, sum(extent.amount for extent in extents), min(extent.snr_db for extent in extents))


class Coverage(msgspec.Struct, frozen=True):
    """The range of one side of a validation. `least` is the 5th percentile of the amounts, and `most` the greatest."""

    condition: str
    band: Band | None
    least: float
    most: float
    snr_low_db: float
    snr_high_db: float

    @classmethod
    def of(cls, condition: str, extents: Sequence[Extent]) -> "Coverage":
        amounts = [extent.amount for extent in extents]
        snrs = [extent.capped_snr_db for extent in extents]
        return cls(condition, extents[0].band, float(np.percentile(amounts, 5)), max(amounts), min(snrs), max(snrs))

    @property
    def unit(self) -> str:
        return "s of speech" if self.band else "tokens"

    def gap(self, extent: Extent) -> str:
        """Why a recording is not covered, as a predicate; empty if it is."""
        if extent.band != self.band:
            return f"is {_kind(extent.band)}, but that side was validated on {_kind(self.band)}"
        if extent.amount < SHORTEST_SHARE * self.least:
            return f"holds {extent.amount:.3g} {self.unit}, but at least {SHORTEST_SHARE * self.least:.3g} are needed"
        if not self.snr_low_db - SNR_MARGIN_DB <= extent.capped_snr_db <= self.snr_high_db + SNR_MARGIN_DB:
            return (
                f"has an SNR of {extent.snr_db:.0f} dB, more than {SNR_MARGIN_DB} dB outside the validated "
                f"{self.snr_low_db:.0f} to {self.snr_high_db:.0f} dB"
            )
        return ""

    def distance(self, extent: Extent) -> float:
        """How far a recording lies from the middle of the range, 5 dB counting as a doubling. Infinite if uncovered."""
        if self.gap(extent):
            return math.inf
        snr = abs(extent.capped_snr_db - (self.snr_low_db + self.snr_high_db) / 2) / SNR_MARGIN_DB
        return snr + abs(math.log2(extent.amount / math.sqrt(self.least * self.most)))

    def describe(self) -> str:
        snr = f", SNR {self.snr_low_db:.0f} to {self.snr_high_db:.0f} dB (capped at {SNR_CAP_DB})" if self.band else ""
        return f"{_kind(self.band)}, {self.least:.0f} to {self.most:.0f} {self.unit}{snr}"


def _kind(band: Band | None) -> str:
    return f"{band}-band audio" if band else "a table of measurements"
