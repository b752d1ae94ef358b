"""The commands and snippets of the README and of the first two pages, run as they stand, on real speech."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.manifests import absolute_rows, listing, read_rows, write_rows

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def run(blocks, folder, home):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"VOICELR_HOME": str(home), "VOICELR_SERVER": "", "PATH": path}
    printed = ""
    for language, code in blocks:
        done = subprocess.run([*RUNNERS[language], code], cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        printed += done.stdout
    return printed


@pytest.fixture
def recordings(shared):
    speech = shared / "data" / "speech"
    return {name: absolute_rows(speech / f"{name}.csv") for name in ("population", "crowd", "known", "questioned")}


def test_first_case_and_the_readmes_case(shared, recordings, home, tmp_path):
    speech = shared / "data" / "speech"
    suspects = {"suspect.wav": "8842-304647.opus", "other-suspect.wav": "1284-1180.opus"}
    voices = []
    for name, source in suspects.items():
        samples, rate = soundfile.read(speech / "known" / source, dtype="int16")
        soundfile.write(tmp_path / name, samples, rate)
        voices.append(samples[: 40 * rate].reshape(-1, 5 * rate))
    soundfile.write(tmp_path / "interview.wav", np.stack(voices, axis=1).ravel(), rate)
    shutil.copy(speech / "questioned-gsm" / "8842-302201-1.wav", tmp_path / "call.wav")
    others = [row for rows in recordings.values() for row in rows if row["speaker"] not in ("8842", "1284")]
    write_rows(tmp_path / "population.csv", others)
    listing(tmp_path / "suspects.csv", suspects)
    listing(tmp_path / "calls.csv", ["call.wav"])

    usage = [block for block in blocks("README.md") if not re.search(r"\b(pip|make) ", block[1])]
    assert len(usage) == 2
    assert "The replay agrees." in run(blocks("docs/first-case.md"), tmp_path, home)
    assert "2027/014" in (tmp_path / "case.html").read_text()
    assert "Report: case.html" in run(usage, tmp_path, home)
    ranked = sorted(read_rows(tmp_path / "results.csv"), key=lambda row: -float(row["log10_lr_unbounded"]))
    assert len(ranked) == 2
    assert [row["known"] for row in read_rows(tmp_path / "hits.csv")] == [row["known"] for row in ranked]


def test_validation_on_a_corpus_laid_out_as_librispeech_is(recordings, home, tmp_path):
    root, sexes = tmp_path / "LibriSpeech", {}
    for row in recordings["population"] + recordings["known"] + recordings["questioned"]:
        chapter = root / "train-clean-100" / row["speaker"] / row["session"]
        chapter.mkdir(parents=True, exist_ok=True)
        (chapter / Path(row["path"]).with_suffix(".flac").name).symlink_to(row["path"])
        sexes[row["speaker"]] = f"{row['speaker']:4} | {row['sex']} | train-clean-100  | 25.00 | "
    (root / "SPEAKERS.TXT").write_text("\n".join([";ID  |SEX| SUBSET           |MINUTES| NAME", *sexes.values()]))
    assert "active under the name read-speech" in run(blocks("docs/validation.md"), tmp_path, home)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
