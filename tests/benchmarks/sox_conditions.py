"""Questioned conditions made by sox, whose filters, noises, rooms and AMR codec the product does not use."""

import subprocess
from typing import NamedTuple

import numpy as np
import soundfile


class SoxCondition(NamedTuple):
    seconds: int
    room: str
    noise: str
    snr_db: float
    channel: str
    encoding: str
    suffix: str


CONDITIONS = {
    "amr": SoxCondition(15, "", "pinknoise", 12, "sinc 200-3400 rate 8000", "-C 4 -t amr-nb", ".amr"),
    "room": SoxCondition(15, "reverb 70 50 80", "brownnoise", 15, "", "-b 16", ".flac"),
    "clipped": SoxCondition(15, "", "pinknoise", 45, "gain 25", "-b 16", ".wav"),
    "speakerphone": SoxCondition(
        12, "reverb 50 50 50", "whitenoise", 12, "highpass 350 lowpass 3000 rate 8000", "-e u-law", ".wav"
    ),
}
_RAW = ["-t", "f32", "-r", "16000", "-c", "1", "-"]


def make(source, condition, stem, seed):
    """Write the start of a 16 kHz recording in this condition, and return the file's path."""
    speech = soundfile.read(source, condition.seconds * 16000, dtype="float32")[0]
    speech = _sox([*_RAW, *_RAW, *condition.room.split()], 0.2 * speech / np.abs(speech).max())
    noise = _sox(["-n", *_RAW, "synth", "60", condition.noise, "vol", "0.3"])
    noise = np.roll(noise, -7919 * seed)[: len(speech)]
    mixed = speech + noise * speech.std() / noise.std() * 10 ** (-condition.snr_db / 20)
    path = stem.with_suffix(condition.suffix)
    _sox([*_RAW, *condition.encoding.split(), path, *condition.channel.split()], 0.5 * mixed / np.abs(mixed).max())
    return path


def _sox(arguments, samples=()):
    feed = np.asarray(samples, np.float32).tobytes()
    done = subprocess.run(["sox", "-R", "-V1", *arguments], input=feed, capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.float32)
