"""Each preset, the sweep and a case on real speech. The audio is decoded beforehand; nothing else is cached."""

import shutil
import tempfile
from pathlib import Path

from tests.benchmarks.scale import report
from tests.benchmarks.waiting import POPULATION, SPEECH, STUDIO, voicelr
from voicelr.core.presets import preset_texts


def keep_only_signals(folder):
    kept = {"Measure", "Chunk"}
    for each in [folder / "home" / "cache", *folder.glob("home/files/*/cache/*")]:
        if each.name not in kept:
            shutil.rmtree(each)


def main(folder):
    voicelr(folder, "validate", *STUDIO, "--system=f0-six", "--out=out")
    for preset in sorted(set(preset_texts()) - {"embedding", "table-gmm", "table-mvkd"}):
        keep_only_signals(folder)
        report(f"validate {preset}", voicelr(folder, "validate", *STUDIO, f"--system={preset}", "--out=out"))
    keep_only_signals(folder)
    report(
        "sweep of Hughes, 6 points", voicelr(folder, "sweep", Path("experiments/hughes.toml").absolute(), "--out=out")
    )
    shutil.rmtree(folder / "home")
    others = [f"--population={SPEECH / name}" for name in ("known.csv", "questioned.csv")]
    for what, call in (("case, from an empty store", "8842-302201-1"), ("a second, similar case", "8842-302203-3")):
        files = SPEECH / "known" / "8842-304647.opus", SPEECH / "questioned-gsm" / f"{call}.wav"
        options = "--where=sex=F", "--where=speaker!=8842", "--one-speaker", "--report=case.html"
        report(what, voicelr(folder, "case", *files, *POPULATION, *others, *options))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
