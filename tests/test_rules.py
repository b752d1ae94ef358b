"""The ten rules that protect the answer, each through the whole path."""

import json
import re
import shutil

import numpy as np
import pytest
import soundfile
import soxr

from tests.manifests import absolute_rows, listing, read_rows, write_rows
from voicelr.client import Client, InvalidError, NotFoundError, RefusedError, Selection


def samples_of(path):
    return soundfile.read(path, dtype="float32")[0]


def telephone(path, rate=8000):
    """The recording in the telephone band, at any sample rate."""
    return soxr.resample(soxr.resample(samples_of(path), 16000, 8000), 8000, rate), rate


@pytest.fixture(scope="module")
def calls(corpus, tmp_path_factory):
    """The questioned recordings in the telephone band, under the same condition label as the wide ones."""
    folder, rows = tmp_path_factory.mktemp("calls"), absolute_rows(corpus["questioned"])
    for number, row in enumerate(rows):
        soundfile.write(folder / f"{number}.wav", *telephone(row["path"]))
        row["path"] = folder / f"{number}.wav"
    return rows


def test_same_speaker_is_supported_and_different_speaker_is_not(client, lab, voice):
    same = [client.compare(voice(n), voice(n, 2), "lab").log10_lr for n in range(50, 54)]
    different = [client.compare(voice(n), voice(n + 2, 2), "lab").log10_lr for n in range(50, 54)]
    assert np.mean(same) > 0.3
    assert np.mean(different) < -0.3


@pytest.mark.parametrize("rate", [8000, 44100])
def test_1_telephone_call_is_refused_by_a_studio_calibration_whatever_its_header_says(client, lab, voice, rate):
    with pytest.raises(RefusedError, match=r"is telephone-band audio.*wide-band.*Validate the system") as refusal:
        client.compare(voice(50), telephone(voice(50, 2), rate), "lab", conditions="synthetic:synthetic")
    assert refusal.value.reason == "NOT_COVERED"


def test_1_speech_far_shorter_than_was_validated_is_refused(client, lab, voice):
    with pytest.raises(RefusedError, match=r"s of speech, but at least [\d.]+ are needed"):
        client.compare(voice(50, 1, 2.5), voice(50, 2), "lab")


def test_1_speech_far_noisier_than_was_validated_is_refused(client, lab, voice):
    clean = samples_of(voice(50, 2, 12))
    noisy = clean + np.random.default_rng(0).normal(0, clean.std() / 2, len(clean)).astype(np.float32)
    with pytest.raises(RefusedError, match="has an SNR of"):
        client.compare(voice(50), (noisy, 16000), "lab")


def test_1_speech_longer_than_was_validated_is_cut_and_the_result_says_so(client, lab, voice):
    start = samples_of(voice(50, 2, 12))
    results = [
        client.compare(voice(50), (np.concatenate([start, end]), 16000), "lab", one_speaker=True)
        for end in (start, samples_of(voice(52, 2, 12)) * 0.9)
    ]
    assert all(any("was cut to" in warning for warning in result.warnings) for result in results)
    assert results[0].log10_lr_unbounded == pytest.approx(results[1].log10_lr_unbounded, abs=0.25)


def test_1_and_3_each_pair_gets_its_own_band_and_calibration_by_measurement(
    client, corpus, recipe, calls, voice, tmp_path
):
    both = write_rows(tmp_path / "both.csv", absolute_rows(corpus["questioned"]) + calls)
    validation = client.validate(**corpus | {"questioned": both}, system=recipe, name="two-bands")
    bands = {each.conditions: (each.known.band, each.band) for each in validation.calibrations}
    assert bands == {
        "synthetic:synthetic/telephone": ("wide", "telephone"),
        "synthetic:synthetic/wide": ("wide", "wide"),
    }
    assert client.compare(voice(50), voice(50, 2), "two-bands").band == "wide"
    call = client.compare(voice(50), telephone(voice(50, 2)), "two-bands", conditions="synthetic:synthetic/wide")
    assert call.band == "telephone"
    assert any("does not cover" in warning for warning in call.warnings)


def test_3_what_lies_above_the_telephone_band_has_no_effect_on_the_wide_side(
    client, corpus, recipe, calls, voice, tmp_path
):
    client.validate(**corpus | {"questioned": write_rows(tmp_path / "calls.csv", calls)}, system=recipe, name="calls")
    known, call = samples_of(voice(50)), telephone(voice(50, 2))
    spectrum = np.fft.rfft(known)
    spectrum[np.fft.rfftfreq(len(known), 1 / 16000) > 4500] *= 0.3
    dulled = np.fft.irfft(spectrum, len(known)).astype(np.float32)
    scores = [client.compare((each, 16000), call, "calls").score for each in (known, dulled)]
    assert scores[0] == pytest.approx(scores[1], rel=0.02)


def test_2_calibration_on_too_few_speakers_reports_but_is_not_activated(client, corpus, recipe, voice, tmp_path):
    known = write_rows(tmp_path / "known.csv", absolute_rows(corpus["known"])[:19])
    validation = client.validate(**corpus | {"known": known}, system=recipe, name="few", out=tmp_path)
    assert "at least 20 speakers" in validation.calibrations[0].shortfall
    assert json.loads((tmp_path / "metrics.json").read_text())["cllr"] < 1
    with pytest.raises(NotFoundError, match="No calibration is active"):
        client.compare(voice(50), voice(50, 2), "few")


def test_2_calibration_that_is_no_better_than_chance_is_not_activated(client, corpus, recipe, tmp_path):
    rows = absolute_rows(corpus["known"])
    shuffled = [row | {"speaker": other["speaker"]} for row, other in zip(rows, rows[7:] + rows[:7], strict=True)]
    validation = client.validate(
        **corpus | {"known": write_rows(tmp_path / "k.csv", shuffled)}, system=recipe, name="x"
    )
    assert "below 1" in validation.calibrations[0].shortfall
    assert not validation.calibrations[0].active_under


def test_4_speaker_or_file_in_both_population_and_test_is_refused(client, corpus, recipe, tmp_path):
    rows, tested = absolute_rows(corpus["population"]), absolute_rows(corpus["known"])
    rows[0]["speaker"] = "20"
    rows[1]["path"] = shutil.copy(tested[5]["path"], tmp_path / "copy.wav")
    with pytest.raises(InvalidError, match=r"(?s)speaker 20 is in the population too.*same file as .*copy.wav"):
        client.validate(**corpus | {"population": write_rows(tmp_path / "p.csv", rows)}, system=recipe)


def test_4_lossless_copy_of_a_test_recording_in_the_population_is_refused(client, corpus, recipe, tmp_path):
    rows = absolute_rows(corpus["population"])
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(absolute_rows(corpus["known"])[0]["path"], dtype="int16"))
    rows[0]["path"] = tmp_path / "copy.flac"
    with pytest.raises(InvalidError, match="holds the same audio as a recording of the population"):
        client.validate(**corpus | {"population": write_rows(tmp_path / "p.csv", rows)}, system=recipe)


def test_4_trial_is_calibrated_and_bounded_without_either_of_its_speakers(client, corpus, recipe, voice, tmp_path):
    """Spoiling one of speaker 20's recordings moves other speakers' LRs, and none of the rest of speaker 20's."""
    rows = absolute_rows(corpus["questioned"])
    spoilt = [rows[0] | {"path": voice(51, 2, 8)}, *rows[1:]]
    tables = []
    for name, questioned in (("clean", rows), ("spoilt", spoilt)):
        manifest = write_rows(tmp_path / f"{name}.csv", questioned)
        client.validate(**corpus | {"questioned": manifest}, system=recipe, out=tmp_path / name)
        tables.append(
            [
                row
                for row in read_rows(tmp_path / name / "trials.csv")
                if row["questioned"] in {r["path"] for r in rows[1:]}
            ]
        )
    own = np.array(["speaker20-" in row["known"] + row["questioned"] for row in tables[0]])
    values = [np.array([[row["log10_lr"], row["log10_lr_unbounded"]] for row in table], float) for table in tables]
    moved = np.abs(values[0] - values[1]).max(axis=1)
    assert moved[own].max() < 1e-3 < np.median(moved[~own])


def test_4_recording_that_trained_the_system_is_refused_and_one_that_validated_it_is_flagged(
    client, corpus, lab, voice, tmp_path
):
    trained, tested = (absolute_rows(corpus[role])[0]["path"] for role in ("population", "questioned"))
    for recording in (trained, (samples_of(trained), 16000), Selection(trained, ranges=[(0, 7.5)])):
        with pytest.raises(RefusedError, match="in the population that trained this system"):
            client.compare(voice(50), recording, "lab")
    assert "was used to validate" in " ".join(client.compare(voice(50), tested, "lab").warnings)
    result = client.batch(
        "lab", listing(tmp_path / "k.csv", [voice(50)]), listing(tmp_path / "q.csv", [trained, tested])
    )
    refused, flagged = client.rows(result).to_pylist()
    assert refused["log10_lr"] is None
    assert "in the population" in refused["reason"]
    assert "was used to validate" in flagged["warnings"]


def test_5_same_speaker_pair_from_one_session_is_left_out_and_counted(client, corpus, recipe, lab, tmp_path):
    rows = absolute_rows(corpus["questioned"])
    for row in rows[:3]:
        row["session"] = "1"
    validation = client.validate(**corpus | {"questioned": write_rows(tmp_path / "q.csv", rows)}, system=recipe)
    assert validation.same_session_pairs == 3
    assert validation.measures.same_speaker_trials == lab.measures.same_speaker_trials - 3
    assert validation.measures.different_speaker_trials == lab.measures.different_speaker_trials


def test_5_without_sessions_each_file_is_one_and_the_report_says_so(client, corpus, recipe, tmp_path):
    rows = [{"path": row["path"], "speaker": row["speaker"]} for row in absolute_rows(corpus["questioned"])]
    manifest = write_rows(tmp_path / "both.csv", rows)
    validation = client.validate(
        population=corpus["population"], known=manifest, questioned=manifest, system=recipe, out=tmp_path
    )
    assert validation.same_session_pairs == len(rows)
    assert "assumed to be a session" in (tmp_path / "report.html").read_text()


def test_6_reported_lr_stays_within_what_the_validation_supports(client, lab, voice):
    result = client.compare(voice(50), voice(50), "lab")
    assert result.log10_lr == result.log10_bounds.high < result.log10_lr_unbounded
    assert result.log10_bounds.high < np.log10(lab.measures.different_speaker_trials)
    assert "Both sides come from one recording" in " ".join(result.warnings)


def test_7_channels_that_differ_are_never_mixed_down(client, lab, voice):
    stereo = np.stack([samples_of(voice(51, 2)), samples_of(voice(50, 2))], axis=1), 16000
    with pytest.raises(RefusedError, match="two different channels"):
        client.compare(voice(50), stereo, "lab")
    chosen = client.compare(voice(50), Selection(stereo, channel=2), "lab")
    assert chosen.score == client.compare(voice(50), voice(50, 2), "lab").score


def test_8_unusable_recordings_are_listed_or_keep_their_rows(client, corpus, recipe, lab, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(80000), 16000)
    (tmp_path / "text.wav").write_text("not audio")
    manifests = dict(corpus)
    for role, bad in (("population", "silence.wav"), ("questioned", "text.wav")):
        rows = absolute_rows(corpus[role])
        manifests[role] = write_rows(tmp_path / f"{role}.csv", [*rows, rows[0] | {"path": bad, "session": "9"}])
    validation = client.validate(**manifests, system=recipe, out=tmp_path)
    assert [(each.recording, "speech" in each.reason) for each in validation.skipped] == [("silence.wav", True)]
    failed = [row for row in read_rows(tmp_path / "trials.csv") if row["reason"]]
    assert len(failed) == validation.unscored_trials == 24
    assert {(row["questioned"], row["log10_lr"], row["reason"][:8]) for row in failed} == {("text.wav", "", "text.wav")}
    assert validation.measures == lab.measures


def test_9_same_request_gives_the_same_bytes_on_any_number_of_threads(
    client, corpus, recipe, lab, voice, tmp_path, monkeypatch
):
    monkeypatch.setenv("VOICELR_THREADS", "5")
    with Client(home=tmp_path) as fresh:
        assert dict(fresh.validate(**corpus, system=recipe, name="lab").files) == dict(lab.files)
        again = fresh.compare(voice(50), voice(50, 2), "lab")
    first = client.compare(voice(50), voice(50, 2), "lab")
    assert (again.id, again.log10_lr_unbounded) == (first.id, first.log10_lr_unbounded)


def test_10_output_speaks_of_the_evidence_and_never_of_who_spoke(voicelr, lab, voice, tmp_path):
    for other, favoured in ((voice(50), "same"), (voice(53, 2), "different")):
        printed = voicelr("compare", voice(50), other, "--system", "lab", "--report", tmp_path / "r.html").stdout
        assert f"support for the {favoured}-speaker proposition" in printed
        for text in (printed, (tmp_path / "r.html").read_text()):
            assert not re.search(
                r"(?i)\b(probably|likely|certainly) (the|a) (same|different)|is a match|identified as", text
            )
