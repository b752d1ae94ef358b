"""Trial lists: which known recording to compare with which questioned one."""

from pathlib import Path
from typing import NamedTuple

from voicelr.client.tables.reader import read_table
from voicelr.core.errors import InvalidError
from voicelr.core.limits import MAX_LISTED_TRIALS

_SIDES = ("known", "questioned")


class Trial(NamedTuple):
    known: str
    questioned: str
    where: str
    labels: dict[str, str]


def read_trials(path: Path) -> list[Trial]:
    """The rows of a table with the columns known and questioned, which name rows of the two manifests."""
    table = read_table(path, _SIDES, MAX_LISTED_TRIALS)
    for side in _SIDES:
        if side not in table.columns:
            raise InvalidError(f"{table.name} has no column named {side}. It has: {', '.join(table.columns)}.")
    problems = table.problems + [
        f"{table.where(number)}: {side} is empty." for number, cells in table.rows for side in _SIDES if not cells[side]
    ]
    if problems:
        raise InvalidError("\n".join(problems))
    return [
        Trial(cells.pop("known"), cells.pop("questioned"), table.where(number), cells) for number, cells in table.rows
    ]
