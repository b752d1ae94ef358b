"""What the tests and the benchmark of embeddings share."""

import os

import kaldi_native_fbank
import numpy as np

from voicelr.core.audio.excerpt import excerpt
from voicelr.core.audio.measure import measure_samples

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class Heard:
    """A signal and a model file, as a front end is given them."""

    def __init__(self, samples, rate, model):
        measurement = measure_samples(samples, rate)
        self._speech, self._model = excerpt([samples], measurement, measurement.quality.band, np.inf), model

    def speech(self):
        return self._speech

    def file(self, sha256):
        return self._model.read_bytes()


def native_fbank(samples, taper="povey"):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, taper, 80
    online = kaldi_native_fbank.OnlineFbank(options)
    online.accept_waveform(16000, (samples * 32768).tolist())
    return np.array([online.get_frame(frame) for frame in range(online.num_frames_ready)])
