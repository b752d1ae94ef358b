import math

import pytest

from voicelr.core.errors import InvalidError
from voicelr.core.report.ratios import ratio
from voicelr.core.report.verbal import NEUTRAL, Step, verbal


@pytest.mark.parametrize(
    ("lr", "figure", "words"),
    [
        (2, "2", "weak"),
        (9.99, "9.9", "weak"),
        (10, "10", "moderate"),
        (99.7, "99", "moderate"),
        (100, "100", "moderately strong"),
        (1789, "1,700", "strong"),
        (10_000, "10,000", "very strong"),
        (1e6, "1,000,000", "extremely strong"),
    ],
)
def test_figure_and_words_agree_in_both_directions_and_never_overstate(lr, figure, words):
    assert (ratio(math.log10(lr)), ratio(math.log10(1 / lr))) == (figure, f"1/{figure}")
    assert verbal(math.log10(lr)) == f"{words} support for the same-speaker proposition"
    assert verbal(math.log10(1 / lr)) == f"{words} support for the different-speaker proposition"


def test_ratios_near_one_support_neither():
    assert verbal(0.3) == verbal(-0.3) == verbal(0, [Step(1, "limited support")]) == NEUTRAL
    assert ratio(-0.01) == "1"


def test_a_ratio_beyond_floating_point_is_written_as_a_power():
    assert ratio(-412.7) == "1/10⁴¹²"


def test_a_labs_scale_may_come_in_any_order():
    assert verbal(2, [Step(500, "much support"), Step(50, "some support"), Step(5, "little")]).startswith(
        "some support"
    )


@pytest.mark.parametrize("step", [(0.1, "weak"), (math.nan, "weak"), (math.inf, "weak"), (10, " ")])
def test_a_step_without_meaning_is_refused(step):
    with pytest.raises(InvalidError, match="verbal scale"):
        Step(*step)
