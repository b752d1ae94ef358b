import numpy as np
import pytest
import soxr
from scipy.signal import butter, resample_poly, sosfilt

from tests.core.audio.signals import babble, encode, mix, read, wav
from voicelr.core.audio.measure import measure_samples


@pytest.fixture(scope="module")
def talkers(shared):
    signals = [read(path, ranges=[(0, 6)])[0] for path in sorted(shared.glob("data/speech/population/*.opus"))[::22]]
    return [0.7 * signal / np.abs(signal).max() for signal in signals]


def hiss(signal, snr_db):
    return mix(signal, np.random.default_rng(0).standard_normal(len(signal)), snr_db)


def raised(call):
    return soxr.resample(call, 8000, 16000)


RESAVED = {
    "FFmpeg's resampler": lambda call: encode(call, 8000, "wav", "pcm_s16le", 44100),
    "SciPy's resampler": lambda call: wav(resample_poly(call, 2, 1)),
    "linear interpolation": lambda call: wav(np.interp(np.arange(len(call) * 6) / 6, range(len(call)), call), 48000),
    "repeated samples": lambda call: wav(np.repeat(call, 2)),
    "MP3": lambda call: encode(call, 8000, "mp3", "libmp3lame", 44100, 64000),
    "AAC": lambda call: encode(call, 8000, "adts", "aac", 16000, 32000),
    "Opus": lambda call: encode(call, 8000, "ogg", "libopus", 48000, 24000),
    "ADPCM": lambda call: wav(raised(call), subtype="IMA_ADPCM"),
    "hiss": lambda call: wav(hiss(raised(call), 20)),
    "hiss in MP3": lambda call: encode(hiss(raised(call), 25), 16000, "mp3", "libmp3lame", 16000, 24000),
    "clipping": lambda call: wav(np.clip(raised(call) * 5, -1, 1)),
}


@pytest.mark.parametrize("how", RESAVED)
def test_resaved_call_is_still_telephone(talkers, how):
    for talker in talkers:
        assert read(RESAVED[how](soxr.resample(talker, 16000, 8000)))[1].quality.band == "telephone"


def test_wide_speech_stays_wide_in_noise_and_when_clipped(talkers):
    crowd = babble(talkers, len(talkers[0]), np.random.default_rng(0))
    for talker in talkers:
        for signal in (talker, hiss(talker, 30), mix(talker, crowd, 5), np.clip(talker * 5, -1, 1)):
            assert measure_samples(signal, 16000).quality.band == "wide"


def test_studio_recordings_are_wide(shared):
    paths = sorted(shared.glob("data/speech/known/*.opus"))
    assert {read(path, ranges=[(0, 10)])[1].quality.band for path in paths} == {"wide"}


@pytest.mark.parametrize("cut_hz", [2500, 3400, 5500, 7000])
def test_bandwidth_follows_a_steep_low_pass(talkers, cut_hz):
    filtered = np.float32(sosfilt(butter(40, cut_hz, fs=16000, output="sos"), talkers[0]))
    assert measure_samples(filtered, 16000).quality.bandwidth_hz == pytest.approx(cut_hz, abs=300)
