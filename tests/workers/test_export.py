import json
import zipfile

import pytest

from voicelr.client import Client, InvalidError, case_details
from voicelr.core.errors import DamagedError


@pytest.fixture(scope="module")
def comparison(client, lab, voice):
    return client.compare(voice(54), voice(54, 2), "lab")


@pytest.fixture(scope="module")
def archive(client, comparison, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "comparison.zip"
    client.export(comparison.id, path)
    return path


@pytest.fixture
def empty(tmp_path):
    with Client(home=tmp_path / "empty") as client:
        yield client


def altered(archive, path, change):
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return path


def test_archive_replays_on_an_empty_installation(empty, archive, comparison):
    replay = empty.replay(archive)
    assert replay.agrees
    assert replay.log10_lr_unbounded == pytest.approx(comparison.log10_lr_unbounded, abs=1e-6)


def test_population_audio_is_left_out_unless_asked_for(client, archive, comparison, tmp_path):
    client.export(comparison.id, tmp_path / "all.zip", with_population=True)
    counts = [
        sum(name.endswith(".wav") for name in zipfile.ZipFile(path).namelist())
        for path in (archive, tmp_path / "all.zip")
    ]
    assert counts == [2, 2 + 40 + 24 + 48]
    assert {"report.html", "validation/trials.csv", "comparison.json"} <= set(zipfile.ZipFile(archive).namelist())


def test_altered_result_does_not_agree(empty, archive, comparison, tmp_path):
    def overstate(name, content):
        return (
            json.dumps(json.loads(content) | {"log10_lr": comparison.log10_lr + 0.01})
            if name == "comparison.json"
            else content
        )

    assert not empty.replay(altered(archive, tmp_path / "altered.zip", overstate)).agrees


@pytest.mark.parametrize("folder", ["recordings/", "models/"])
def test_altered_recording_or_model_is_found_out(empty, archive, tmp_path, folder):
    path = altered(archive, tmp_path / "altered.zip", lambda name, content: content + b"\0" * name.startswith(folder))
    with pytest.raises(DamagedError, match=f"{folder}.* has been altered"):
        empty.replay(path)


def test_file_that_is_no_archive_is_refused(empty, voice):
    with pytest.raises(InvalidError, match="not a whole archive"):
        empty.replay(voice(50))


def test_report_holds_the_examiners_words_as_text_and_lists_earlier_comparisons(client, comparison, voice, tmp_path):
    swapped = client.compare(voice(54, 2), voice(54), "lab")
    details = case_details(reference="<b>2027/14</b>", scale={1: "some support of our own"})
    client.report(swapped.id, tmp_path / "report.html", details)
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;2027/14" in page
    assert "some support of our own" in page
    assert comparison.id in page
    assert comparison.known[0].sha256 in page


def test_report_of_different_known_speakers_is_refused(client, comparison, voice, tmp_path):
    other = client.compare(voice(55), voice(54, 2), "lab")
    with pytest.raises(InvalidError, match="must share"):
        client.report([comparison.id, other.id], tmp_path / "report.html")
