import pytest

from voicelr.core.audio.speech import Band
from voicelr.core.calibration.coverage import Coverage, Extent

# Net speech of 20 to 40 s, so that the 5th percentile is 21 s; SNR from 15 to 55 dB.
COVERAGE = Coverage.of("studio", [Extent(Band.WIDE, 20.0 + step, 15.0 + 2 * step) for step in range(21)])


@pytest.mark.parametrize(
    ("extent", "covered"),
    [
        (Extent(Band.WIDE, 14.71, 20), True),
        (Extent(Band.WIDE, 14.69, 20), False),
        (Extent(Band.WIDE, 4000, 20), True),
        (Extent(Band.WIDE, 30, 10.1), True),
        (Extent(Band.WIDE, 30, 9.9), False),
        (Extent(Band.WIDE, 30, 90), True),
        (Extent(Band.TELEPHONE, 30, 20), False),
        (Extent(None, 30), False),
    ],
)
def test_coverage_has_the_stated_limits(extent, covered):
    assert (not COVERAGE.gap(extent)) == covered


def test_clean_speech_is_not_covered_by_a_validation_in_noise():
    noisy = Coverage.of("street", [Extent(Band.WIDE, 30.0, snr_db) for snr_db in (8.0, 12.0)])
    assert not noisy.gap(Extent(Band.WIDE, 30, 16.9))
    assert "SNR" in noisy.gap(Extent(Band.WIDE, 30, 17.1))
