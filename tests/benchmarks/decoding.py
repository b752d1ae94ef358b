"""Decoding, resampling and measuring a file, beside libsndfile's decoding alone."""

import io

import soundfile
from threadpoolctl import threadpool_limits

from tests.benchmarks.table import best_seconds, row
from tests.conftest import SHARED
from tests.core.audio.signals import wav
from voicelr.core.audio.measure import measure


def main():
    opus = (SHARED / "data/speech/known/8842-304647.opus").read_bytes()
    samples, rate = soundfile.read(io.BytesIO(opus))
    files = {"Opus": opus, "FLAC": wav(samples, rate, "PCM_16", "FLAC"), "WAV": wav(samples, rate, "PCM_16")}
    seconds = len(samples) / rate
    for name, content in files.items():
        ours = best_seconds(lambda content=content: measure(io.BytesIO(content), len))
        theirs = best_seconds(lambda content=content: soundfile.read(io.BytesIO(content), dtype="float32"))
        row(f"decode and measure {name}", "x real time", seconds / ours, "libsndfile, decoding only", seconds / theirs)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
