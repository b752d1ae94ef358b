import pytest

from voicelr.client.tables.manifest import Row, parse_ranges, read_manifest
from voicelr.core.errors import InvalidError


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def read(folder, text, **options):
    (folder / "m.csv").write_text(text, "utf-8")
    return read_manifest(folder / "m.csv", **options)


def test_a_row_carries_its_labels_and_selection(tmp_path):
    lay_out(tmp_path, "calls/a.wav", "calls/a.TextGrid")
    manifest = read(
        tmp_path,
        "path;speaker;session;condition;Age Group;channel;start;end;tier;labels\n"
        "calls\\a.wav;007;1;gsm;old;2;0,5;1:30;talker;A, B\n",
    )
    assert manifest.problems == []
    assert manifest.rows == [
        Row(
            name="calls\\a.wav",
            where="m.csv, row 2",
            content=tmp_path / "calls/a.wav",
            speaker="007",
            session="1",
            condition="gsm",
            labels={"age_group": "old"},
            channel=2,
            ranges=((0.5, 90),),
            tier="talker",
            tier_labels=("A", "B"),
            annotation=tmp_path / "calls/a.TextGrid",
        )
    ]


def test_an_annotation_column_comes_before_the_file_beside(tmp_path):
    lay_out(tmp_path, "a.wav", "a.TextGrid", "turns.rttm")
    assert read(tmp_path, "path,speaker,annotation\na.wav,x,turns.rttm\n").rows[0].annotation == tmp_path / "turns.rttm"


def test_a_file_is_found_however_its_accents_are_stored(tmp_path):
    lay_out(tmp_path, "e\u0301.wav")
    assert read(tmp_path, "path,speaker\n\u00e9.wav,x\n").rows[0].content.is_file()


def test_all_problems_are_listed_together_with_their_rows(tmp_path):
    lay_out(tmp_path, "a.wav", "b.wav")
    lines = ["a.wav,x,,,", "", "gone.wav,,,,", "./a.wav,y,,,", "b.wav,x,left,,", "b.wav,x,,5-1,", "b.wav,x,,,words"]
    problems = read(tmp_path, "\n".join(["path,speaker,channel,ranges,tier", *lines])).problems
    starts = [
        "4: speaker is empty",
        "4: there is no file gone.wav",
        "5: ./a.wav is already in row 2",
        "6: channel is 'left'",
        "7: The range 5-1",
        "8: a tier or labels are chosen, but there is no TextGrid",
    ]
    for problem, start in zip(problems, starts, strict=True):
        assert problem.startswith(f"m.csv, row {start}")


def test_two_channels_of_one_call_are_not_duplicates(tmp_path):
    lay_out(tmp_path, "a.wav")
    assert [row.channel for row in read(tmp_path, "path,speaker,channel\na.wav,x,1\na.wav,y,2\n").rows] == [1, 2]


def test_speakers_may_be_unknown_only_where_that_is_allowed(tmp_path):
    lay_out(tmp_path, "a, b.wav")
    assert "no column named speaker" in read(tmp_path, 'path\n"a, b.wav"\n').problems[0]
    assert [row.name for row in read(tmp_path, 'path\n"a, b.wav"\n', speakers_required=False).rows] == ["a, b.wav"]


def test_a_folder_of_speakers_and_sessions_is_a_manifest(tmp_path):
    lay_out(tmp_path, "007/may/a.wav", "007/may/a.TextGrid", "007/may/.DS_Store", "008/b.flac", "c.wav", "notes.txt")
    manifest = read_manifest(tmp_path)
    assert [(row.name, row.speaker, row.session, bool(row.annotation)) for row in manifest.rows] == [
        ("007/may/a.wav", "007", "may", True),
        ("008/b.flac", "008", "", False),
    ]
    assert [problem.split(":")[0] for problem in manifest.problems] == [str(tmp_path / "c.wav")]


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("0-12.5,1:30-2:00", ((0, 12.5), (90, 120))),
        ("0,5 \u2013 12,5; 1:00:00-1:00:01,5", ((0.5, 12.5), (3600, 3601.5))),
        ("1,5-2,5", ((1.5, 2.5),)),
        ("", ()),
    ],
)
def test_ranges_are_read_in_seconds(text, ranges):
    assert parse_ranges(text) == ranges


@pytest.mark.parametrize("text", ["12", "3-3", "-1-2", "a-b", "0-inf", "0-1,5,2-3"])
def test_malformed_ranges_are_refused(text):
    with pytest.raises(InvalidError):
        parse_ranges(text)
