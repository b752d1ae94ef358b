"""Labelled stretches of a recording."""

from typing import NamedTuple


class Interval(NamedTuple):
    start_s: float
    end_s: float
    label: str


class Tier(NamedTuple):
    name: str
    intervals: tuple[Interval, ...]
