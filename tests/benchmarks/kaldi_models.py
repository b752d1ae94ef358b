"""Kaldi's programs, found on PATH, and the files in which they take features and mixtures."""

import resource
import shutil
import struct
import subprocess

import numpy as np

from tests.benchmarks.table import best_seconds


def installed():
    return shutil.which("gmm-gselect") is not None


def run(folder, command):
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)


def _children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(folder, command):
    return best_seconds(lambda: run(folder, command), repeats=3, clock=_children_seconds)


def text(array):
    return "[\n" + "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(array)) + " ]\n"


def vector_text(vector):
    return f"[ {' '.join(map(str, vector))} ]\n"


def write_features(path, recordings):
    with path.open("wb") as file:
        for number, frames in enumerate(recordings):
            file.write(f"r{number:05} \0BFM ".encode() + struct.pack("<bibi", 4, len(frames), 4, frames.shape[1]))
            file.write(frames.tobytes())


def write_gmm(path, gmm):
    path.write_text(
        f"<DiagGMM> <WEIGHTS> {vector_text(gmm.weights)}<MEANS_INVVARS> {text(gmm.means / gmm.variances)}"
        f"<INV_VARS> {text(1 / gmm.variances)}</DiagGMM>\n"
    )
    run(path.parent, f"gmm-global-copy {path.name} {path.name}")
