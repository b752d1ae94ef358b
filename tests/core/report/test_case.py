import re

import numpy as np
import pytest
from msgspec.structs import replace

from tests.core.report.examples import TRIALS, case_report, finding, refused, text_of
from voicelr.core.report.case import render_case


def conclusion(*findings):
    return text_of(render_case(case_report(*findings))).split("The question ")[0]


def with_ratio(log10_lr, **changes):
    found = finding((1.0, 1.0))
    values = {"log10_lr": log10_lr, "log10_lr_unbounded": log10_lr, "interval": (log10_lr - 0.1, log10_lr + 0.1)}
    return replace(found, result=replace(found.result, **values | changes))


@pytest.mark.parametrize(
    ("log10_lr", "statement", "words"),
    [
        (2.24, "170 times more probable if the recordings are of the same speaker", "strong support for the same-"),
        (-1.24, "17 times more probable if the recordings are of different speakers", "support for the different-"),
        (-0.01, "about equally probable", "no meaningful support for either"),
    ],
)
def test_conclusion_points_the_right_way(log10_lr, statement, words):
    text = conclusion(with_ratio(log10_lr))
    assert statement in text
    assert words in text
    assert ("direction is uncertain" in text) == (abs(log10_lr) < 0.1)
    assert "was limited" not in text
    assert "multiplied" not in text


def test_conclusion_gives_the_bounded_ratio_and_the_results_give_both():
    opening, rest = text_of(render_case(case_report(with_ratio(2, log10_lr_unbounded=5)))).split("The question ")
    assert "about 100 times" in opening
    assert "was limited" in opening
    assert "100,000" not in opening
    assert "Before bounding 100,000 (log₁₀ LR +5.00). This is an extrapolation" in rest


def test_several_recordings_each_get_a_ratio_or_a_refusal_and_must_not_be_multiplied():
    text = conclusion(with_ratio(1), refused(), with_ratio(-1))
    assert re.search("10 times .* same speaker.* No likelihood ratio .* 1 s of speech.* 10 times .* different", text)
    assert "must not be multiplied" in text


def test_a_case_with_only_a_refusal_still_has_a_report():
    text = text_of(render_case(case_report(refused())))
    assert "No likelihood ratio can be given" in text
    assert "Cllr" not in text


def test_simulation_warnings_and_overrides_stand_beside_the_conclusion():
    found = with_ratio(1)
    text = conclusion(found)
    assert all(words in text for words in ("were simulated", "cut to 30 s", "population is small", "second talker"))
    assert "simulated" not in conclusion(with_ratio(1, basis=replace(found.result.basis, simulated=())))


def test_score_is_placed_among_the_validations_and_a_missing_part_is_not_made_up():
    text = text_of(render_case(case_report(finding((1.5, None)))))
    scores, same = TRIALS.scores[:, 0], TRIALS.same_speaker
    assert f"{np.sum(scores[same] <= 1.5)} of 90 same-speaker trials scored this low" in text
    assert f"{np.sum(scores[~same] >= 1.5)} of 2,610 different-speaker trials this high" in text
    assert "pitch none Not used" in text
    assert "outside the range" not in text
    assert "outside the range" in text_of(render_case(case_report(finding((40.0, 1.0)))))


def test_parts_that_disagree_are_shown_to():
    text = text_of(render_case(case_report(finding((4.0, -1.0)))))
    assert re.search(r"cepstra 4 \+\S+ the same speaker pitch \u22121 \u2212\S+ different speakers", text)


def test_only_the_evidence_is_ever_called_probable():
    text = text_of(render_case(case_report(with_ratio(2), with_ratio(-1), with_ratio(0), refused())))
    sentences = [sentence for sentence in re.split(r"\.\s", text) if re.search("probab|chance|identi", sentence)]
    assert len(sentences) == 3
    assert all("The voice evidence is about" in sentence for sentence in sentences)
