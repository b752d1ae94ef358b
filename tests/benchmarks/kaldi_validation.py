"""The scores of the preset gmm-ubm from Kaldi's programs, starting from the audio files, on every core."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.benchmarks.kaldi_models import write_gmm
from voicelr.core.models.gmm import Gmm

CORES = os.cpu_count()
# Kaldi reads only WAV. One process decodes all of a shard with libsndfile, which is as fast as any Opus decoder.
DECODE = """
import io, sys, soundfile
for number, path in enumerate(sys.stdin.read().splitlines()):
    wav = io.BytesIO()
    soundfile.write(wav, *soundfile.read(path, dtype="int16"), format="WAV")
    sys.stdout.buffer.write(f"{sys.argv[1]}-{number:04} ".encode() + wav.getvalue())
"""


def _all(folder, commands):
    def shell(command):
        subprocess.run(["bash", "-o", "pipefail", "-ec", command], cwd=folder, check=True, capture_output=True)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(shell, commands))


def _features(folder, role, rows):
    """Names each recording ROLE.SHARD-NUMBER, and lists them in ROLE.scp in the order of the rows."""
    shards = [f"{role}.{shard}" for shard in range(CORES)]
    for name, part in zip(shards, np.array_split([row["path"] for row in rows], CORES), strict=True):
        (folder / f"{name}.list").write_text("\n".join(part))
    _all(
        folder,
        (
            f"{sys.executable} decode.py {name} < {name}.list |"
            f"compute-mfcc-feats --dither=0 --num-ceps=20 --num-mel-bins=24 ark:- ark:{name}.mfcc;"
            f"compute-vad --vad-energy-threshold=5.5 ark:{name}.mfcc ark:{name}.vad;"
            f"add-deltas ark:{name}.mfcc ark:- | select-voiced-frames ark:- ark:{name}.vad ark:{name}.voiced;"
            f"compute-cmvn-stats ark:{name}.voiced ark:- |"
            f"apply-cmvn --norm-vars ark,s,cs:- ark:{name}.voiced ark,scp:{name}.ark,{name}.scp"
            for name in shards
        ),
    )
    lines = [line for name in shards for line in (folder / f"{name}.scp").read_text().splitlines()]
    (folder / f"{role}.scp").write_text("\n".join(lines) + "\n")
    return lines


def _numbers(text, tag):
    return np.array(text.partition(tag)[2].partition("]")[0].replace("[", "").split(), float)


def scores(folder, population, known, questioned, passes, cohort):
    """(known, questioned), T-normalised if there is a cohort. MAP is done here, from Kaldi's statistics."""
    (folder / "decode.py").write_text(DECODE)
    trained, enrolled, _ = (
        _features(folder, *each) for each in zip("pkq", (population, known, questioned), strict=True)
    )
    start = f"gmm-global-init-from-feats --num-gauss=256 --num-iters=5 --num-frames=100000 --num-threads={CORES}"
    _all(folder, [f"{start} scp:p.scp ubm"])
    # As in Kaldi's own recipes, each frame's best 30 Gaussians are chosen once.
    _all(folder, (f"gmm-gselect --n=30 ubm scp:p.{shard}.scp ark:p.{shard}.best" for shard in range(CORES)))
    for _ in range(passes):
        accumulate = "gmm-global-acc-stats --gselect=ark:p.{0}.best ubm scp:p.{0}.scp p.{0}.acc"
        _all(folder, map(accumulate.format, range(CORES)))
        estimate = "gmm-global-est --remove-low-count-gaussians=false ubm - next"
        _all(folder, [f"gmm-global-sum-accs - p.*.acc | {estimate}; mv next ubm"])
    _all(folder, ["gmm-global-copy --binary=false ubm ubm.txt", "gmm-gselect --n=5 ubm scp:q.scp ark:q.best"])
    text = (folder / "ubm.txt").read_text()
    variances = 1 / _numbers(text, "<INV_VARS>").reshape(256, -1)
    ubm = Gmm(_numbers(text, "<WEIGHTS>"), _numbers(text, "<MEANS_INVVARS>").reshape(256, -1) * variances, variances)
    likes = "gmm-global-get-frame-likes --average --gselect=ark:q.best {0} scp:q.scp ark,t:{0}.likes"
    _all(folder, [likes.format("ubm")])

    def score(number, line):
        (folder / f"m{number}.scp").write_text(line + "\n")
        _all(folder, [f"gmm-global-acc-stats --binary=false --update-flags=mw ubm scp:m{number}.scp m{number}.acc"])
        text = (folder / f"m{number}.acc").read_text()
        sums, counts = _numbers(text, "<MEANACCS>").reshape(256, -1), _numbers(text, "<OCCUPANCY>")[:, None]
        write_gmm(folder / f"m{number}", ubm._replace(means=(sums + 16 * ubm.means) / (counts + 16)))
        _all(folder, [likes.format(f"m{number}")])
        return np.loadtxt(folder / f"m{number}.likes", usecols=1) - np.loadtxt(folder / "ubm.likes", usecols=1)

    with ThreadPoolExecutor(CORES) as pool:
        lines = enrolled + trained[::-1][:cohort]
        raw, others = np.split(np.array(list(pool.map(score, range(len(lines)), lines))), [len(enrolled)])
    return (raw - others.mean(axis=0)) / others.std(axis=0) if cohort else raw
