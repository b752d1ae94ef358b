"""Making a clean recording resemble one that was made in worse conditions."""

import zlib
from collections.abc import Callable

import numpy as np

from voicelr.core.arrays import Floats, Mask, Samples
from voicelr.core.audio.codecs import codec, transcode
from voicelr.core.audio.speech import FRAME_RATE
from voicelr.core.errors import UnusableError
from voicelr.core.settings import Settings

SPECTRUM_HZ = (125, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000)
"""Where a noise's spectrum is stated."""

_FILTER_ORDER = 6
_PEAK = 0.9


class Noise(Settings, frozen=True):
    """The sum of some uploaded recordings (talkers, or a sample of the noise), or Gaussian noise if there are none.

    `snr_db` sets the speech's power against the noise's, both after the filter. `spectrum_db` colours Gaussian noise.
    """

    snr_db: float
    recordings: tuple[str, ...] = ()
    spectrum_db: tuple[float, ...] = ()


class Degradation(Settings, frozen=True, kw_only=True):
    """What is done to a recording, in the order of the fields. A zero or an empty field does nothing."""

    skip_s: float = 0
    speech_s: float = 0
    """The piece that is kept: `speech_s` of net speech after the first `skip_s`, with the pauses in it."""

    reverberation_s: float = 0
    noise: Noise | None = None
    low_hz: float = 0
    high_hz: float = 0
    codecs: tuple[str, ...] = ()
    seed: int = 0

    def describe(self) -> str:
        steps = []
        if self.speech_s:
            steps.append(f"cut to {self.speech_s:g} s of net speech")
        if self.reverberation_s:
            steps.append(f"reverberated with a decay time of {self.reverberation_s:g} s")
        if self.noise:
            count = len(self.noise.recordings)
            kind = {0: "steady noise", 1: "a sample of noise"}.get(count, f"the babble of {count} talkers")
            steps.append(f"mixed with {kind}, {self.noise.snr_db:g} dB below the speech")
        if self.low_hz:
            steps.append(f"filtered below {self.low_hz:g} Hz")
        if self.high_hz:
            steps.append(f"filtered above {self.high_hz:g} Hz")
        steps += [f"coded with {codec(name).title}" for name in self.codecs]
        return ", then ".join(steps) or "left as it is"


def degrade(
    samples: Samples, rate: int, active: Mask, degradation: Degradation, load: Callable[[str], Samples]
) -> tuple[Samples, int]:
    """The degraded signal and its rate. `load` gives an uploaded recording at `rate`.

    The random draws depend on the seed and on the samples, so no two recordings share a room or a stretch of noise.
    """
    hop = rate // FRAME_RATE
    frames = _piece(active, degradation)
    signal, active = samples[frames.start * hop : frames.stop * hop], active[frames]
    random = np.random.default_rng([degradation.seed, zlib.crc32(signal.tobytes())])
    if degradation.reverberation_s:
        signal = _reverberate(signal, rate, degradation.reverberation_s, random)

    def channel(hz: Floats) -> Floats:
        """A Butterworth band-pass filter's gain."""
        below = (degradation.low_hz / np.maximum(hz, 1)) ** (2 * _FILTER_ORDER)
        above = (hz / (degradation.high_hz or np.inf)) ** (4 * _FILTER_ORDER)
        gain: Floats = ((1 + below) * (1 + above)) ** -0.5
        return gain

    signal = _filter(signal, rate, channel)
    if degradation.noise:
        noise = _filter(_noise(degradation.noise, len(signal), rate, load, random), rate, channel)
        speech = signal[np.repeat(active, hop)[: len(signal)].nonzero()]
        signal = signal + noise * np.float32(_rms(speech) / _rms(noise) * 10 ** (-degradation.noise.snr_db / 20))
    signal = signal * np.float32(min(1, _PEAK / max(float(np.abs(signal).max()), 1e-9)))
    for name in degradation.codecs:
        signal, rate = transcode(signal, rate, name)
    return signal, rate


def _piece(active: Mask, degradation: Degradation) -> slice:
    spoken = np.flatnonzero(active)
    first = round(degradation.skip_s * FRAME_RATE)
    last = first + round(degradation.speech_s * FRAME_RATE) if degradation.speech_s else len(spoken)
    if first >= len(spoken):
        raise UnusableError(f"holds no more than {degradation.skip_s:g} s of speech.", "TOO_SHORT")
    return slice(spoken[first] if first else 0, spoken[last] if last < len(spoken) else len(active))


def _reverberate(signal: Samples, rate: int, decay_s: float, random: np.random.Generator) -> Samples:
    """Polack's model of a room: the direct sound, then Gaussian noise that falls by 60 dB in `decay_s`.

    The tail's energy grows with the decay time, as in a room of fixed size, and equals the direct sound's at 0.5 s.
    """
    time = np.arange(round(decay_s * rate)) / rate
    response = random.standard_normal(len(time)) * 10 ** (-3 * time / decay_s) * (time > 0.005)
    response *= np.sqrt(decay_s / 0.5) / np.linalg.norm(response)
    response[0] = 1
    size = _fast_size(len(signal) + len(response))
    gain = np.fft.rfft((response / np.linalg.norm(response)).astype(np.float32), size)
    return np.fft.irfft(np.fft.rfft(signal, size) * gain, size)[: len(signal)].astype(np.float32)


def _noise(
    noise: Noise, length: int, rate: int, load: Callable[[str], Samples], random: np.random.Generator
) -> Samples:
    if not noise.recordings:
        white = random.standard_normal(length, np.float32)
        levels = noise.spectrum_db or (0,)
        knots = np.log(SPECTRUM_HZ[: len(levels)])
        return _filter(white, rate, lambda hz: 10 ** (np.interp(np.log(np.maximum(hz, 1)), knots, levels) / 20))
    total = np.zeros(length, np.float32)
    for recording in map(load, noise.recordings):
        start = random.integers(len(recording))
        total += np.resize(np.roll(recording, -start), length) / np.float32(_rms(recording))
    return total


def _filter(signal: Samples, rate: int, gain: Callable[[Floats], Floats]) -> Samples:
    size = _fast_size(len(signal) + rate // 10)
    grid = np.linspace(0, rate / 2, 2049)
    response = np.interp(np.fft.rfftfreq(size, 1 / rate), grid, gain(grid)).astype(np.float32)
    return np.fft.irfft(np.fft.rfft(signal, size) * response, size)[: len(signal)].astype(np.float32)


def _fast_size(length: int) -> int:
    """A length at least this long with only small factors."""
    unit = 1 << max(length.bit_length() - 4, 0)
    return -(-length // unit) * unit


def _rms(signal: Samples) -> float:
    return max(float(np.sqrt(np.mean(np.square(signal), dtype=np.float64))), 1e-9)
