import numpy as np
import pytest

from voicelr.core.audio.halves import half_of

ACTIVE = np.repeat([False, True], [200, 400])


def test_recording_is_cut_at_the_middle_of_its_speech_and_not_of_its_length():
    assert [half_of((), ACTIVE, half) for half in (1, 2)] == [((0, 4),), ((4, 6),)]


@pytest.mark.parametrize(("half", "expected"), [(1, ((10, 13), (20, 21))), (2, ((21, 22), (30, 31)))])
def test_halves_of_a_selection_stay_inside_it(half, expected):
    assert half_of(((10, 13), (20, 22), (30, 31)), ACTIVE, half) == expected
