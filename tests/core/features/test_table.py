import numpy as np
import pytest

from tests.core.features.source import Source
from voicelr.core.errors import InvalidError, UnusableError
from voicelr.core.features.table import Measurements

ROWS = [
    {"vowel": "i", "f1_50": 300.0, "f2": 2200.0, "time": 0.0, "f0_frames": 9.0, "tone": 1.0},
    {"vowel": "i", "f1_50": None, "f2": 2300.0, "time": 1.0, "f0_frames": 8.0, "tone": 1.0},
    {"vowel": "a", "f1_50": 700.0, "f2": 1200.0, "time": 2.0, "f0_frames": "#REF!", "tone": 2.0},
]


def test_rows_with_missing_values_are_left_out_and_counted():
    source = Source(rows=ROWS)
    assert Measurements(columns=("F2", "F1 50")).extract(source).tolist() == [[2200, 300], [1200, 700]]
    assert source.notes == ["has 1 row with missing values, which was left out."]


@pytest.mark.parametrize(("column", "segment"), [("Vowel", "a"), ("tone", "2")])
def test_segments_are_chosen_by_any_column(column, segment):
    source = Source(rows=ROWS)
    front_end = Measurements(columns=("f1_50",), segments=(segment,), segment_column=column, log=True)
    np.testing.assert_allclose(front_end.extract(source), np.log([[700]]))
    assert source.notes == []


def test_times_counts_and_codes_are_never_taken_for_measurements():
    assert Measurements().settled(ROWS).columns == ("f1_50", "f2")
    assert Measurements(columns=("time",)).settled(ROWS).columns == ("time",)
    rows = [{"time": 1.0, "word": "x", "height": 2.0}]
    with pytest.raises(InvalidError, match=r"hold numbers: time, height\.$"):
        Measurements().settled(rows).extract(Source(rows=rows))


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"columns": ("f3",)}, InvalidError, "no column 'f3'. Valid: f0_frames, f1_50"),
        ({"columns": ("f0_frames",)}, UnusableError, "'#REF!' in the column f0_frames"),
        ({"columns": ("time",), "log": True}, UnusableError, "no logarithm"),
        ({"columns": ("f2",), "segments": ("u",), "segment_column": "vowel"}, UnusableError, "It has: a, i"),
    ],
)
def test_what_cannot_be_a_vector_is_refused_with_the_cause(settings, error, cause):
    with pytest.raises(error, match=cause):
        Measurements(**settings).extract(Source(rows=ROWS))
