"""Neural speaker embeddings, one for each window of a recording."""

from functools import cache
from typing import Annotated, Literal

import msgspec
import numpy as np
import soxr

from voicelr.core.arrays import Frames, Samples
from voicelr.core.audio.speech import FRAME_RATE
from voicelr.core.errors import InvalidError, UnusableError
from voicelr.core.features.front_end import FrontEnd, Material
from voicelr.core.features.network import BINS, load_network

Taper = Literal["povey", "hamming"]

_RATE, _LENGTH, _HOP, _FFT = 16000, 400, 160, 512
_MARGIN = 15
"""Frames that are kept on each side of speech. The networks were trained on speech with its short pauses."""


class Embedding(FrontEnd, frozen=True, tag="embedding"):
    """`model` is the SHA-256 of an uploaded ONNX file. A telephone band is resampled to the 16 kHz that it needs."""

    model: str = ""
    window_s: Annotated[float, msgspec.Meta(ge=1, le=60)] = 10
    taper: Taper = "povey"

    def extract(self, material: Material) -> Frames:
        if not self.model:
            raise InvalidError("This recipe needs a neural model. Give one with --model.")
        network, speech = load_network(self.model, material.file), material.speech()
        rate = speech.band.rate
        hop = rate // FRAME_RATE
        frames = speech.samples[: len(speech.samples) // hop * hop].reshape(-1, hop)
        near_speech = np.convolve(speech.active, np.ones(2 * _MARGIN + 1, bool))[_MARGIN:-_MARGIN]
        kept = np.flatnonzero(near_speech[: len(frames)])
        if len(kept) < FRAME_RATE / 2:
            raise UnusableError("holds too little speech for the neural model.", "TOO_SHORT")
        windows = np.array_split(kept, max(1, round(len(kept) / FRAME_RATE / self.window_s)))
        signals = (soxr.resample(frames[window].ravel(), rate, _RATE) for window in windows)
        embeddings = np.array([network.embed(fbank(signal, self.taper)) for signal in signals], np.float32)
        if not np.isfinite(embeddings).all():
            raise UnusableError("makes the neural model give values that are not finite.")
        return embeddings


def fbank(samples: Samples, taper: Taper = "povey") -> Frames:
    """Kaldi's log-mel filterbank of 16 kHz audio on the 16-bit scale: 25 ms every 10 ms, with no dither."""
    from scipy.fft import rfft

    frames = np.lib.stride_tricks.sliding_window_view(samples * np.float32(32768), _LENGTH)[::_HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= np.float32(0.97) * frames[:, :-1]
    frames[:, 0] *= np.float32(0.03)
    frames *= (np.hanning(_LENGTH) ** 0.85 if taper == "povey" else np.hamming(_LENGTH)).astype(np.float32)
    spectra = rfft(frames, _FFT)
    energies: Frames = np.log(np.maximum((spectra.real**2 + spectra.imag**2) @ _filters(), np.finfo(np.float32).eps))
    return energies


@cache
def _filters() -> Frames:
    """Triangles that are straight on the mel scale, from 20 Hz up."""
    mel = np.log1p(np.fft.rfftfreq(_FFT, 1 / _RATE) / 700)
    centres, step = np.linspace(np.log1p(20 / 700), mel[-1], BINS + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mel[:, None] - centres[1:-1]) / step).astype(np.float32)
