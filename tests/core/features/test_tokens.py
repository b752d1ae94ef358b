import numpy as np
import pytest
from scipy import linalg, signal

from tests.core.features.source import Source
from voicelr.core.errors import UnusableError
from voicelr.core.features.cepstra import Cepstra
from voicelr.core.features.lpc import lpc_cepstra
from voicelr.core.features.tokens import TokenCepstra, TokenLpc

NOISE = np.random.default_rng(0).normal(0, 0.01, 64000)
INTERVALS = [(0.1, 0.3, "S"), (0.3, 0.5, "AY"), (1.0, 1.1, "S"), (3.9, 4.1, "S"), (5.0, 5.2, "S")]


def resonance(samples, hz, radius=0.8):
    return signal.lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / 16000), radius**2], samples)


def test_lpc_cepstra_are_the_cepstra_of_the_all_pole_spectrum():
    samples = resonance(resonance(NOISE, 3000), 700)
    lags = np.array([samples[lag:] @ samples[: len(samples) - lag] for lag in range(13)])
    spectrum = np.fft.rfft(np.r_[1, -linalg.solve_toeplitz(lags[:-1], lags[1:])], 4096)
    np.testing.assert_allclose(lpc_cepstra(lags[None])[0], np.fft.irfft(-2 * np.log(abs(spectrum)))[1:13], atol=1e-5)


def test_a_token_of_a_known_resonance_has_its_cepstrum():
    source = Source(resonance(NOISE, 3000), [(0, 4, "S")])
    orders = np.array([1, 2, 5])
    front_end = TokenLpc(labels=("S",), min_tokens=1, pre_emphasis=0, high_hz=8000, keep=(1, 2, 5), subtract_mean=False)
    expected = 2 * 0.8**orders * np.cos(orders * 2 * np.pi * 3000 / 16000) / orders
    np.testing.assert_allclose(front_end.extract(source), [expected], atol=0.03)


def test_sound_above_the_limit_is_not_measured():
    front_end = TokenLpc(labels=("S",), subtract_mean=False)
    whistle = 0.02 * np.sin(2 * np.pi * 7000 / 16000 * np.arange(len(NOISE)))
    plain, whistled = (front_end.extract(Source(samples, INTERVALS)) for samples in (NOISE, NOISE + whistle))
    np.testing.assert_allclose(whistled, plain, atol=0.01)


@pytest.mark.parametrize(
    ("kind", "off"), [(TokenLpc, {"subtract_mean": False}), (TokenCepstra, {"normalisation": "none"})]
)
def test_subtracting_the_recordings_mean_takes_out_the_channel(kind, off):
    def shift(front_end):
        direct, filtered = (front_end.extract(Source(x, INTERVALS)) for x in (NOISE, resonance(NOISE, 1000, 0.6)))
        return np.abs(direct - filtered).mean()

    # The source is flat already, and only without pre-emphasis is it all-pole.
    flat = {"labels": ("S",), "pre_emphasis": 0.0}
    assert shift(kind(**flat)) < 0.05 * shift(kind(**flat, **off))


def test_token_frames_are_the_frames_inside_tokens_even_if_quiet_and_none_past_the_end():
    whole = Cepstra(coefficients=14, c0=False, deltas=1, normalisation="none").extract(Source(NOISE))
    source = Source(NOISE, INTERVALS, active=np.arange(400) >= 20)
    frames = TokenCepstra(labels=("S",), deltas=1, normalisation="none").extract(source)
    np.testing.assert_array_equal(frames, whole[np.r_[10:30, 100:110]])


@pytest.mark.parametrize("kind", [TokenLpc, TokenCepstra])
def test_too_few_tokens_make_a_recording_unusable(kind):
    with pytest.raises(UnusableError, match="too few tokens labelled AY or EY: 1, and the least is 2"):
        kind(labels=("AY", "EY")).extract(Source(NOISE, INTERVALS))


def test_digital_silence_gives_finite_vectors():
    assert np.isfinite(TokenLpc(labels=("S",)).extract(Source(np.zeros(64000), INTERVALS))).all()


@pytest.mark.parametrize("setting", [{"shift_ms": 5.0}, {"loudest": 0.5}])
def test_settings_that_would_move_frames_off_their_tokens_are_refused(setting):
    with pytest.raises(ValueError, match="for tokens"):
        TokenCepstra(labels=("S",), **setting)


def test_coefficients_beyond_the_order_are_refused():
    with pytest.raises(ValueError, match="from 1 to 12"):
        TokenLpc(labels=("S",), keep=(1, 13))
