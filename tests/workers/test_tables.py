"""Tables of measurements in validate, compare and batch."""

import json

import pytest

from tests.manifests import read_rows, write_rows
from tests.measurements import FUSION, recipe_file, table, tokens
from voicelr.client import InvalidError, RefusedError


@pytest.fixture(scope="module")
def vowels(client, tmp_path_factory):
    """A fusion of two vowels, active under that name. Some speakers' second sessions lack one vowel, or both."""
    folder = tmp_path_factory.mktemp("vowels")
    rows = tokens(range(60))
    for row in rows:
        if row["session"] == 2 and (row["speaker"], row["segment"]) in {("s31", "i"), ("s32", "a"), ("s32", "i")}:
            row["f2"] = "NA"
    roles = {
        "population": [row for row in rows if int(row["speaker"][1:]) < 30],
        "known": [row for row in rows if int(row["speaker"][1:]) >= 30 and row["session"] == 1],
        "questioned": [row for row in rows if int(row["speaker"][1:]) >= 30 and row["session"] == 2],
    }
    manifests = {role: write_rows(folder / f"{role}.csv", own) for role, own in roles.items()}
    client.validate(**manifests, system=recipe_file(folder, FUSION), name="vowels", out=folder)
    return read_rows(folder / "trials.csv")


def test_trial_that_lacks_a_part_is_fused_without_it_and_one_that_lacks_all_keeps_its_row(vowels):
    partial, empty = ([row for row in vowels if row["questioned"] == name] for name in ("s31/2", "s32/2"))
    assert len(partial) == len(empty) == 30
    assert all(row["log10_lr"] and row["score_a"] and not row["score_i"] for row in partial)
    assert all(not row["log10_lr"] and "s32/2 has no row with a value" in row["reason"] for row in empty)


def test_two_tables_are_compared_from_the_command_line(voicelr, vowels, tmp_path):
    def compare(speaker):
        sides = table(tmp_path / "known.csv", [70], [1]), table(tmp_path / "questioned.csv", [speaker], [2])
        return json.loads(voicelr("compare", *sides, "--system", "vowels", "--json", "--report", report).stdout)

    report = tmp_path / "case.html"
    same, different = compare(70), compare(71)
    assert same["log10_lr"] > 0.5
    assert different["log10_lr"] < -0.5
    assert sum(part["log10_contribution"] for part in same["parts"]) == pytest.approx(same["log10_lr_unbounded"])
    assert "questioned.csv" in report.read_text()


def test_compare_and_batch_use_the_same_fusion_without_a_missing_part(client, vowels, tmp_path):
    known = table(tmp_path / "known.csv", [70], [1])
    questioned = table(tmp_path / "questioned.csv", [70], [2], count=16, vowels="a")
    result = client.compare(known, questioned, "vowels")
    present, absent = result.parts
    assert not absent.HasField("score")
    assert "has no row whose segment is i" in absent.reason
    (fit,) = [fit for fit in client.get_calibration(result.calibration).fits if fit.parts == ["a"]]
    assert result.log10_lr_unbounded == pytest.approx(fit.offset + fit.weights[0] * present.score)
    (row,) = client.rows(client.batch("vowels", known, questioned)).to_pylist()
    assert row["log10_lr_unbounded"] == pytest.approx(result.log10_lr_unbounded)
    assert "left out" in row["warnings"]


def test_longer_table_than_was_validated_keeps_a_share_of_every_segment(client, vowels, tmp_path):
    questioned = table(tmp_path / "questioned.csv", [70], [2])
    long = client.compare(table(tmp_path / "long.csv", [70], [1], count=40), questioned, "vowels")
    assert [part.HasField("log10_contribution") for part in long.parts] == [True, True]
    assert any("was cut to 16" in warning for warning in long.warnings)


def test_table_that_the_system_cannot_read_or_does_not_cover_is_refused(client, vowels, voice, tmp_path):
    known = table(tmp_path / "known.csv", [70], [1])
    with pytest.raises(RefusedError, match="holds 4 tokens"):
        client.compare(known, table(tmp_path / "few.csv", [70], [2], count=2), "vowels")
    with pytest.raises(RefusedError, match="validated on a table of measurements"):
        client.compare(known, voice(50), "vowels")
    with pytest.raises(RefusedError, match="in the population that trained"):
        client.compare(known, table(tmp_path / "trained.csv", [3], [2]), "vowels")
    renamed = [{"f3" if name == "f2" else name: cell for name, cell in row.items()} for row in tokens([70], [2])]
    with pytest.raises(InvalidError, match="no column 'f2'"):
        client.compare(known, write_rows(tmp_path / "renamed.csv", renamed), "vowels")


def test_fusing_real_vowels_does_better_than_pooling_them(client, shared, tmp_path):
    parts = "\n".join(
        f'[parts.{vowel}]\npreset = "table-mvkd"\nfront_end = {{ segment_column = "vowel", segments = ["{vowel}"] }}'
        for vowel in ("DRESS", "FLEECE", "TRAP")
    )
    asked = {"corpus": shared / "data/tables/qb_vowels.csv", "within_session": True, "within": "participant_gender"}
    fused = client.validate(**asked, system=recipe_file(tmp_path, parts))
    pooled = client.validate(**asked, system="table-gmm")
    assert fused.measures.same_speaker_trials == 38
    assert fused.measures.cllr < min(pooled.measures.cllr, 0.6)


def test_real_rows_with_missing_values_are_left_out_and_listed(client, shared, tmp_path):
    recipe = recipe_file(tmp_path, 'preset = "table-mvkd"\nfront_end.columns = ["f0", "f1", "f2", "f3"]')
    corpus = shared / "data/tables/h95_data.csv"
    validation = client.validate(corpus=corpus, system=recipe, within_session=True, out=tmp_path)
    assert (validation.measures.trials, validation.unscored_trials) == (70 * 70, 0)
    assert validation.measures.cllr < 0.8
    assert "with missing values, which w" in (tmp_path / "report.html").read_text()
