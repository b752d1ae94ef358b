import csv
from collections import defaultdict

import numpy as np
import pytest

from tests.core.models.training import scores, train
from voicelr.core.errors import RefusedError
from voicelr.core.models.mvkd import Mvkd


def tokens(speakers, seed=0, spread=(3, 2, 1)):
    """Two recordings a speaker, of unequal numbers of tokens."""
    rng = np.random.default_rng(seed)
    means = rng.normal(size=(speakers, len(spread))) * spread
    return [[mean + rng.normal(size=(n, len(spread))) for n in rng.integers(2, 9, size=2)] for mean in means]


def block(method, model, speakers):
    return scores(method, model, [each[:1] for each in speakers], [each[1] for each in speakers])


def changed(speakers, change):
    return [[change(vectors) for vectors in recordings] for recordings in speakers]


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("between", ["kernel", "normal"])
def test_every_reference_pair_agrees_to_1e_8(shared, between):
    """In float64 throughout: float32 vectors would lose the last digits."""
    items = defaultdict(list)
    for row in rows_of(shared / "data/mvkd/glass.csv"):
        items[row["item"]].append(row)
    pairs, method = rows_of(shared / "data/mvkd/pairs.csv"), Mvkd(between=between)
    assert len(pairs) == 42
    for pair in pairs:
        names = pair["variables"].split()
        glass = [np.array([[float(row[name]) for name in names] for row in items[f"s{k}"]]) for k in range(1, 201)]
        sizes = [12 if pair["background"] == "balanced" else 2 + k % 11 for k in range(1, 201)]
        model = train(method, [[rows[:size]] for rows, size in zip(glass, sizes, strict=True)])
        sides, numbers = [], []
        for side in "12":
            first, last = (int(end) for end in pair[f"replicates{side}"].split("-"))
            number = int(pair[f"item{side}"][1:]) - 1
            sides.append(method.prepare(model, [glass[number][first - 1 : last]]))
            numbers.append(np.array([number]))
        if pair["left_out"] == "yes":
            result = method.score_leaving_out(model, *sides, *numbers)
        else:
            result = method.score(model, *sides)
        assert result[0, 0] == pytest.approx(float(pair[f"ln_lr_{between}"]), abs=1e-8), pair
        assert not method.notes(model)


def test_leaving_two_out_equals_training_without_them():
    method, speakers = Mvkd(), tokens(9)
    model = train(method, speakers)
    known, questioned = np.array([4, 1]), np.array([1, 7, 1])
    enrolled = method.enrol(model, [speakers[i][:1] for i in known])
    prepared = method.prepare(model, [speakers[j][1] for j in questioned])
    result = method.score_leaving_out(model, enrolled, prepared, known, questioned)
    for (row, column), score in np.ndenumerate(result):
        others = [each for i, each in enumerate(speakers) if i not in (known[row], questioned[column])]
        assert score == pytest.approx(method.score(train(method, others), enrolled, prepared)[row, column])


def test_swapping_the_sides_changes_nothing():
    model, speakers = train(Mvkd(), tokens(30)), tokens(5, seed=1)
    swapped = block(Mvkd(), model, [each[::-1] for each in speakers])
    np.testing.assert_allclose(block(Mvkd(), model, speakers), swapped.T, atol=1e-9)


def test_units_of_measurement_change_nothing():
    population, speakers = tokens(30), tokens(5, seed=1)
    expected = block(Mvkd(), train(Mvkd(), population), speakers)
    population, speakers = (changed(each, lambda x: (x + 50) * [1e-6, 1, 1e6]) for each in (population, speakers))
    np.testing.assert_allclose(block(Mvkd(), train(Mvkd(), population), speakers), expected, atol=1e-8)


@pytest.mark.parametrize("column", [lambda x: x[:, 0] - x[:, 1], lambda x: np.full(len(x), 0.1), lambda x: 0 * x[:, 0]])
def test_a_redundant_variable_is_left_out_and_noted(column):
    population, speakers = tokens(30), tokens(5, seed=1)
    expected = block(Mvkd(), train(Mvkd(), population), speakers)
    population, speakers = (
        changed(each, lambda x: np.column_stack([x, column(x)]).astype("f4")) for each in (population, speakers)
    )
    model = train(Mvkd(), population)
    np.testing.assert_allclose(block(Mvkd(), model, speakers), expected, atol=1e-4)
    assert "3 of 4 dimensions" in Mvkd().notes(model)[0]


def test_a_floored_eigenvalue_is_noted():
    speakers = changed(tokens(30), lambda x: x - [0, 0, x[:, 2].mean()])
    model = train(Mvkd(), speakers)
    assert "In 1 of MVKD's 3 dimensions" in Mvkd().notes(model)[0]
    assert np.isfinite(block(Mvkd(), model, speakers)).all()


@pytest.mark.parametrize(
    ("population", "message"),
    [
        ([], "no recording"),
        (tokens(2), "at least 3 background speakers"),
        ([[each[0][:1]] for each in tokens(9)], "some with several vectors"),
        ([[each[0][[0, 0, 0]]] for each in tokens(9)], "not copies"),
    ],
)
def test_a_population_that_cannot_give_both_covariances_is_refused(population, message):
    with pytest.raises(RefusedError, match=message):
        train(Mvkd(), population)
