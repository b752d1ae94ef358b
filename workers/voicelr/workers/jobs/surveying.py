"""Measuring the recordings of a job."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import TypeVar

from voicelr.workers.jobs.run import Run
from voicelr.workers.sources import Member
from voicelr.workers.steps.survey import Finding, Survey, together

T = TypeVar("T")

_SOURCES_A_STEP = 512


def shards(items: Sequence[T], size: int) -> list[tuple[T, ...]]:
    return [tuple(items[start : start + size]) for start in range(0, len(items), size)]


def survey(run: Run, *groups: Sequence[Member]) -> list[list[Finding]]:
    """What was found of each member of each group."""
    sources = [[source for member in group for source in member.sources] for group in groups]
    steps = [Survey(shard) for group in sources for shard in shards(group, _SOURCES_A_STEP)]
    found = chain.from_iterable(run.gather(steps))
    return [[together(list(islice(found, len(member.sources)))) for member in group] for group in groups]
