"""The ways of keeping speakers apart, and the experiments that must never be activated."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import soxr
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from tests.manifests import absolute_rows, read_rows, write_rows
from tests.measurements import FUSION, recipe_file, table, tokens
from voicelr.api.v1.system_pb2 import GetSystemRequest
from voicelr.client import InvalidError, NotFoundError, RefusedError


def speakers_of(trials):
    return {row[side].partition("/")[0] for row in trials for side in ("known", "questioned")}


def column(trials, name):
    return np.array([float(row[name]) for row in trials])


@pytest.fixture
def sets(tmp_path):
    return {
        "population": table(tmp_path / "population.csv", range(30)),
        "development_known": table(tmp_path / "development-known.csv", range(30, 54), [1]),
        "development_questioned": table(tmp_path / "development-questioned.csv", range(30, 54), [2]),
        "known": table(tmp_path / "known.csv", range(54, 78), [1]),
        "questioned": table(tmp_path / "questioned.csv", range(54, 78), [2]),
    }


def test_split_measures_only_test_trials_and_compare_repeats_them(client, sets, tmp_path):
    validation = client.validate(**sets, system=recipe_file(tmp_path, FUSION), name="split", out=tmp_path / "out")
    trials = read_rows(tmp_path / "out/trials.csv")
    assert len(trials) == 24 * 24
    assert speakers_of(trials) == {f"s{number}" for number in range(54, 78)}
    assert (
        "fixed split: the population trained the system, 24 development" in (tmp_path / "out/report.html").read_text()
    )
    assert validation.calibrations[0].active_under == ["split"]
    result = client.compare(table(tmp_path / "k.csv", [54], [1]), table(tmp_path / "q.csv", [54], [2]), "split")
    assert result.log10_lr_unbounded == pytest.approx(float(trials[0]["log10_lr_unbounded"]), abs=1e-9)
    assert any("was used to validate" in warning for warning in result.warnings)


def test_split_calibration_depends_on_the_development_speakers_and_not_on_the_test(client, sets, tmp_path):
    def fit(**changes):
        return client.validate(**sets | changes, system="table-mvkd").calibrations[0].fits[0]

    assert fit(questioned=table(tmp_path / "other.csv", range(54, 70), [3])) == fit()
    assert fit(development_questioned=table(tmp_path / "other.csv", range(30, 54), [3])) != fit()


@pytest.mark.parametrize(("speaker", "other"), [(54, "development set"), (0, "population")])
def test_split_refuses_a_development_speaker_who_is_in_another_set(client, sets, tmp_path, speaker, other):
    sets["development_known"] = table(tmp_path / "leaky.csv", [*range(30, 54), speaker], [3])
    with pytest.raises(InvalidError, match=f"speaker s{speaker} is in the {other} too"):
        client.validate(**sets, system="table-mvkd")


def test_split_refuses_a_test_recording_that_is_a_copy_of_a_development_one(client, corpus, recipe, tmp_path):
    known, questioned = absolute_rows(corpus["known"]), absolute_rows(corpus["questioned"])
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(known[0]["path"], dtype="int16"))
    manifests = {
        "development_known": known[:12],
        "development_questioned": questioned[:24],
        "known": [known[12] | {"path": tmp_path / "copy.flac"}, *known[13:]],
        "questioned": questioned[24:],
    }
    manifests = {role: write_rows(tmp_path / f"{role}.csv", rows) for role, rows in manifests.items()}
    with pytest.raises(InvalidError, match=r"copy\.flac holds the same audio as a recording of the development set"):
        client.validate(population=corpus["population"], **manifests, system=recipe)


def test_corpus_is_split_into_thirds_that_are_even_in_the_within_label_whatever_its_order(voicelr, tmp_path):
    tested = []
    for order in (range(36), range(35, -1, -1)):
        options = "--protocol", "split", "--within", "sex", "--system", "table-mvkd", "--out", tmp_path / "out"
        done = voicelr("validate", "--corpus", table(tmp_path / "all.csv", order), *options)
        assert "12 development speakers" in done.stdout
        tested.append(speakers_of(read_rows(tmp_path / "out/trials.csv")))
    assert tested[0] == tested[1]
    assert sorted(int(name[1:]) % 2 for name in tested[0]) == [0] * 6 + [1] * 6


def mvkd(background, first, second):
    """Aitken and Lucy's ratio in the plain form, for speakers with equally many vectors."""
    means, (count, dimensions) = background.mean(axis=1), background.shape[1:]
    within = np.mean([np.cov(vectors.T) for vectors in background], axis=0)
    kernel = (np.cov(means.T) - within / count) * (4 / ((2 * dimensions + 1) * len(means))) ** (2 / (dimensions + 4))

    def density(vectors):
        normal = multivariate_normal(vectors.mean(axis=0), within / len(vectors) + kernel)
        return logsumexp(normal.logpdf(means)) - np.log(len(means))

    similarity = multivariate_normal(first.mean(axis=0), within / len(first) + within / len(second))
    pooled = density(np.vstack([first, second]))
    return similarity.logpdf(second.mean(axis=0)) + pooled - density(first) - density(second)


def test_leave_two_out_scores_each_trial_without_its_own_speakers_and_activates_nothing(client, tmp_path):
    rows = tokens(range(36), vowels="a")
    vectors = np.array([[row["f1"], row["f2"]] for row in rows]).reshape(36, 16, 2)
    corpus, out = write_rows(tmp_path / "all.csv", rows), tmp_path / "out"
    validation = client.validate(corpus=corpus, system="table-mvkd", protocol="leave-two-out", name="left", out=out)
    trials = read_rows(out / "trials.csv")
    assert len(trials) == 36 * 36
    for trial in trials[::37][:3] + trials[5::71]:
        first, second = (int(trial[side][1:].partition("/")[0]) for side in ("known", "questioned"))
        expected = mvkd(np.delete(vectors, [first, second], axis=0), vectors[first, :8], vectors[second, 8:])
        assert float(trial["score"]) == pytest.approx(expected, abs=1e-6)
    assert validation.measures.cllr < 0.7
    assert "Leave-two-out" in (out / "report.html").read_text()
    with pytest.raises(RefusedError, match="no one system"):
        client.activate(validation.calibrations[0].name, "left")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"protocol": "leave-two-out", "system": "table-gmm"}, "needs MVKD in every part"),
        ({"protocol": "thirds"}, "Valid: cross-validation, leave-two-out, split"),
        ({"choose_coefficients": True}, "Only the split protocol has development speakers"),
        ({"choose_coefficients": True, "protocol": "split"}, "token-lpc front ends, and this recipe has none"),
    ],
)
def test_protocol_that_does_not_suit_the_request_is_refused(client, tmp_path, options, message):
    with pytest.raises(InvalidError, match=message):
        client.validate(corpus=table(tmp_path / "all.csv", range(12)), **{"system": "table-mvkd"} | options)


def test_single_sessions_are_split_only_on_request_and_never_activated(voicelr, tmp_path):
    corpus, out = table(tmp_path / "all.csv", range(48), [1]), tmp_path / "out"
    command = "validate", "--corpus", corpus, "--system", recipe_file(tmp_path, FUSION), "--name", "once", "--out", out
    assert "--within-session" in voicelr(*command).stderr
    assert voicelr(*command, "--within-session").returncode == 0
    metrics = json.loads((out / "metrics.json").read_text())
    assert (metrics["same_speaker_trials"], metrics["unscored_trials"]) == (24, 0)
    assert metrics["cllr"] < 0.5
    assert "these results are optimistic" in (out / "report.html").read_text()
    assert "optimistic" in voicelr("compare", *[table(tmp_path / "one.csv", [99])] * 2, "--system", "once").stderr


def test_halves_of_a_recording_share_none_of_its_speech(client, corpus, recipe, voice, tmp_path):
    """Each file holds one voice and then another, so the halves of one file must be no closer than those of two."""

    def validate(second_speaker):
        rows = []
        for speaker in range(20, 44):
            halves = [soundfile.read(voice(each, 1, 4))[0] for each in (speaker, second_speaker(speaker))]
            soundfile.write(tmp_path / f"{speaker}.wav", np.concatenate(halves), 16000)
            rows.append({"path": f"{speaker}.wav", "speaker": speaker})
        return client.validate(corpus=write_rows(tmp_path / "all.csv", rows), system=recipe, within_session=True)

    assert validate(lambda speaker: speaker).measures.eer < 0.1
    assert validate(lambda speaker: speaker + 31).measures.eer > 0.3


def test_within_session_keeps_the_users_own_split_but_never_pairs_a_recording_with_itself(client, sets, tmp_path):
    again = write_rows(tmp_path / "again.csv", [row | {"session": 1} for row in read_rows(sets["questioned"])])
    asked = {"population": sets["population"], "known": sets["known"], "system": "table-mvkd", "within_session": True}
    assert client.validate(**asked, questioned=again).measures.same_speaker_trials == 24
    assert client.validate(**asked, questioned=sets["known"]).same_session_pairs == 24


def test_folder_serves_as_a_corpus(client, corpus, recipe, tmp_path):
    for row in absolute_rows(corpus["population"]):
        (folder := tmp_path / "voices" / row["speaker"] / row["session"]).mkdir(parents=True)
        shutil.copy(row["path"], folder / "take.wav")
    from_folder = client.validate(corpus=tmp_path / "voices", system=recipe).measures
    assert (from_folder.same_speaker_trials, from_folder.trials) == (10, 100)
    assert from_folder.cllr == pytest.approx(client.validate(corpus=corpus["population"], system=recipe).measures.cllr)


def test_pooled_known_sessions_score_as_one_table_of_all_their_tokens(client, sets, tmp_path):
    def scores(rows, **options):
        asked = {"population": sets["population"], "questioned": sets["questioned"], "system": "table-mvkd"}
        client.validate(**asked, known=write_rows(tmp_path / "k.csv", rows), out=tmp_path / "out", **options)
        return column(read_rows(tmp_path / "out/trials.csv"), "score")

    rows = tokens(range(54, 78), [1, 3])
    assert scores(rows, pool_known=True) == pytest.approx(scores([row | {"session": 1} for row in rows]))


def test_system_built_with_upsampling_is_refused_by_compare_with_that_cause(client, corpus, recipe, voice, tmp_path):
    raised = recipe_file(tmp_path, recipe.read_text() + '[speech]\nupsample = ["population", "known", "questioned"]')
    (calibration,) = client.validate(**corpus, system=raised, name="raised").calibrations
    assert calibration.measures.intervals["cllr"].high < 1
    with pytest.raises(NotFoundError, match="built with upsampling"):
        client.compare(voice(50), voice(50, 2), "raised")
    with pytest.raises(RefusedError, match="built with upsampling"):
        client.activate(calibration.name, "raised")


def test_upsampling_one_side_keeps_the_wide_band_and_does_harm(client, corpus, recipe, lab, tmp_path):
    rows = absolute_rows(corpus["questioned"])
    for number, row in enumerate(rows):
        soundfile.write(tmp_path / f"{number}.wav", soxr.resample(soundfile.read(row["path"])[0], 16000, 8000), 8000)
        row["path"] = f"{number}.wav"
    raised = recipe_file(tmp_path, recipe.read_text() + '[speech]\nupsample = ["questioned"]')
    for questioned in (corpus["questioned"], write_rows(tmp_path / "calls.csv", rows)):
        validation = client.validate(**corpus | {"questioned": questioned}, system=raised)
        assert (validation.calibrations[0].band, validation.unscored_trials) == ("wide", 0)
        assert validation.measures.cllr_unbounded > 1.2 * lab.measures.cllr_unbounded


def test_coefficients_are_chosen_without_the_test_speakers(client, shared, tmp_path):
    speech = shared / "data" / "speech"
    questioned = absolute_rows(speech / "questioned.csv")
    speakers = [row["speaker"] for row in questioned[::3]]

    def manifest(name, rows, chosen):
        return write_rows(tmp_path / f"{name}.csv", [row for row in rows if row["speaker"] in speakers[chosen]])

    def chosen(development, test):
        validation = client.validate(
            population=manifest("population", questioned, slice(14)),
            development_known=manifest("dk", questioned[::3], development),
            development_questioned=manifest("dq", [row | {"session": "2"} for row in questioned[1::3]], development),
            known=manifest("known", questioned[::3], test),
            questioned=manifest("questioned", [row | {"session": "2"} for row in questioned[1::3]], test),
            system=recipe_file(tmp_path, 'front_end = { kind = "token-lpc", labels = ["S"] }\nmodel.kind = "mvkd"'),
            choose_coefficients=True,
        )
        system = client.call(client.systems.GetSystem, GetSystemRequest(name=validation.system))
        keep = json.loads(system.recipe)["parts"]["main"]["front_end"]["keep"]
        assert f"coefficients {', '.join(map(str, keep))} were chosen" in validation.protocol
        return keep

    first = chosen(slice(14, 24), slice(24, 29))
    assert 0 < len(first) < 12
    assert chosen(slice(14, 24), slice(29, 34)) == first
    assert chosen(slice(24, 34), slice(14, 19)) != first


@pytest.mark.parametrize("text", ["", '\n # preset = "vq"\n'])
def test_empty_recipe_file_is_refused_and_not_taken_for_the_default(client, corpus, tmp_path, text):
    with pytest.raises(InvalidError, match=r"recipe\.toml is empty"):
        client.validate(**corpus, system=recipe_file(tmp_path, text))


def test_split_gives_no_ratio_in_a_condition_that_the_development_set_lacks(client, sets, tmp_path):
    sets["questioned"] = write_rows(
        tmp_path / "q.csv", [r | {"condition": "call"} for r in read_rows(sets["questioned"])]
    )
    validation = client.validate(**sets, system="table-mvkd", name="lacking")
    assert (validation.unscored_trials, validation.HasField("measures")) == (24 * 24, False)
    assert not any(calibration.active_under for calibration in validation.calibrations)
