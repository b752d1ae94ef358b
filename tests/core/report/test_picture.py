import numpy as np
import pytest

from tests.core.report.examples import speech
from voicelr.core.audio.speech import Band, Speech
from voicelr.core.report.case_plots import recording_plot
from voicelr.core.report.picture import picture


def test_picture_shows_the_sound_at_its_time_and_frequency():
    found = picture(speech(12, hertz=1500))
    times = (np.arange(len(found.used)) + 0.5) * 12 / len(found.used)
    assert found.duration_s == 12
    assert np.array_equal(found.used, times // 1 % 2 == 1)
    assert np.array_equal(found.high > 0.4, found.used)
    hertz = np.linspace(0, found.top_hz, len(found.spectrogram))
    assert hertz[found.spectrogram[:, found.used].mean(axis=1).argmax()] == pytest.approx(1500, abs=32)


def test_picture_of_a_long_recording_is_no_larger():
    assert picture(speech(300)).spectrogram.shape == picture(speech(2)).spectrogram.shape


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("samples", [0, 100, 16000])
def test_silence_of_any_length_can_be_drawn(samples):
    found = picture(Speech(np.zeros(samples, np.float32), Band.WIDE, np.zeros(samples // 160, bool)))
    assert not found.used.any()
    assert not found.spectrogram.any()
    assert b"<svg" in recording_plot(found)
