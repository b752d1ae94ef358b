"""i-vectors of 150 dimensions over 256 x 60, and their PLDA, beside Kaldi."""

import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks import kaldi_models as kaldi
from tests.benchmarks.gmm import UBM
from tests.benchmarks.speech_frames import recordings as speech
from tests.benchmarks.table import best_seconds, row
from voicelr.core.models.gmm import powers
from voicelr.core.models.plda import Plda
from voicelr.core.models.posteriors import Posteriors
from voicelr.core.models.total_variability import extract, random_loadings

DIMENSIONS = 150
RNG = np.random.default_rng(0)


def kaldi_seconds(folder, recordings):
    """For one recording's posteriors, and for its i-vector from them. Start-up is taken off."""
    kaldi.write_gmm(folder / "ubm", UBM)
    kaldi.write_features(folder / "all", recordings)
    kaldi.write_features(folder / "one", recordings[:1])
    kaldi.run(folder, "gmm-global-to-fgmm ubm full")
    kaldi.run(folder, f"ivector-extractor-init --ivector-dim={DIMENSIONS} --use-weights=false full extractor")
    for command in (
        "gmm-global-get-post --n=20 --min-post=0.025 ubm ark:{0} ark:{0}.post",
        "ivector-extract --compute-objf-change=false extractor ark:{0} ark:{0}.post ark:vectors",
    ):
        everything, start_up = (kaldi.seconds(folder, command.format(name)) for name in ("all", "one"))
        yield (everything - start_up) / (len(recordings) - 1)


def extraction(folder):
    recordings = speech(128, 2400)
    loadings, centre = random_loadings(UBM, DIMENSIONS), UBM.centre()
    coefficients = UBM.coefficients(centre)

    def posteriors_alone():
        for frames in recordings:
            for rows in powers(frames, centre):
                Posteriors.of(coefficients @ rows.T)

    whole = best_seconds(lambda: extract(UBM, loadings, recordings)) / len(recordings)
    rest = whole - best_seconds(posteriors_alone) / len(recordings)
    peers = None, None
    if kaldi.installed():
        their_posteriors, their_rest = kaldi_seconds(folder, recordings)
        peers = 1 / (their_posteriors + their_rest), 1 / their_rest
    for source, seconds, peer in zip(("frames", "posteriors"), (whole, rest), peers, strict=True):
        row(f"i-vector, 150 dimensions, 2,400 frames, from {source}", "recordings/s", 1 / seconds, "Kaldi", peer)


def plda_scoring(folder):
    plda = Plda(np.zeros(DIMENSIONS), RNG.normal(size=(DIMENSIONS, DIMENSIONS)) / 12, np.linspace(5, 0.1, DIMENSIONS))
    known, questioned = RNG.normal(size=(2, 512, DIMENSIONS))

    def ours():
        return plda.enrol(known[:, None]) @ plda.prepare(questioned).T

    rate, peer = 512**2 / best_seconds(ours), None
    if kaldi.installed():
        mean, between = kaldi.vector_text(plda.mean), kaldi.vector_text(plda.between)
        (folder / "plda").write_text(f"<Plda> {mean}{kaldi.text(plda.axes.T)}{between}</Plda>\n")
        for name, vectors in (("known", known), ("questioned", questioned)):
            (folder / name).write_text("".join(f"r{i} {kaldi.vector_text(each)}" for i, each in enumerate(vectors)))
        (folder / "trials").write_text("".join(f"r{i} r{j}\n" for i in range(512) for j in range(512)))
        command = "ivector-plda-scoring --normalize-length=false plda ark:known ark:questioned trials scores"
        peer = 512**2 / kaldi.seconds(folder, command)
        np.testing.assert_allclose(ours().ravel(), np.loadtxt(folder / "scores", usecols=2), atol=1e-3)
    row("PLDA, 150 dimensions, 512 x 512", "trials/s", rate, "Kaldi", peer)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        extraction(Path(name))
        plda_scoring(Path(name))
