"""A calibration as it is pinned in the store, and the rules by which one is chosen for two recordings."""

import math
from collections.abc import Iterable, Sequence

import msgspec
import numpy as np

from voicelr.core.arrays import Floats, Ints
from voicelr.core.calibration.calibrator import Calibrator
from voicelr.core.calibration.coverage import Coverage
from voicelr.core.calibration.trials import Ratios, Trials
from voicelr.core.errors import RefusedError
from voicelr.core.evaluation.measures import Measures
from voicelr.core.models.method import Side
from voicelr.workers.scorer import Scorer
from voicelr.workers.sources import Clip, Source, clips
from voicelr.workers.steps.scoring import Enrol
from voicelr.workers.steps.survey import Finding

SIDES: tuple[Side, Side] = ("known", "questioned")
ONE_RECORDING = "Both sides come from one recording, and the calibration is for different sessions."
SIMULATED = (
    "The calibration and its validation used simulated conditions. Real channels, rooms and speaking styles vary in "
    "more ways, so the true performance may be worse."
)


class Evidence(msgspec.Struct, frozen=True):
    """The trials behind a calibration, with their cross-validated ratios. Their speaker numbers index `speakers`."""

    trials: Trials
    ratios: Ratios
    measures: Measures | None
    speakers: tuple[str, ...]


class Seen(msgspec.Struct, frozen=True):
    """Speakers, and the hashes of their files and signals."""

    speakers: frozenset[str]
    marks: frozenset[str]


class Calibrated(msgspec.Struct, frozen=True, kw_only=True):
    """All that turns two recordings into a likelihood ratio. `evidence` is the key of its Evidence.

    `objection` says why it must not be used however good its measures are. `warnings` go into every result.
    `members` is the key of the validation's recordings by role. `population`, `protocol` and `simulation` are words,
    and so is `title`, for conditions whose names are codes.
    """

    system: str
    scorer: Scorer
    known: Coverage
    questioned: Coverage
    calibrator: Calibrator
    fewest_vectors: dict[Side, tuple[int, ...]]
    lossy_codecs: dict[Side, frozenset[str]] = {}  # empty where a stored calibration did not record them
    evidence: str
    trained_on: Seen
    tested_on: Seen
    members: str
    population: str
    protocol: str
    simulation: tuple[str, ...] = ()
    title: str = ""
    objection: str = ""
    warnings: tuple[str, ...] = ()

    @property
    def conditions(self) -> str:
        return f"{self.known.condition}:{self.questioned.condition}"

    @property
    def shortfall(self) -> str:
        return self.objection or self.calibrator.shortfall

    def coverage(self, side: Side) -> Coverage:
        return self.known if side == "known" else self.questioned

    def describe_coverage(self) -> str:
        return f"Known: {self.known.describe()}. Questioned: {self.questioned.describe()}."

    def distance(self, side: Side, finding: Finding) -> float:
        """How unlike this side's validation recordings a recording is. Infinite if it must be refused."""
        extent = finding.within(self.coverage(side).most)
        if not extent or not self.trained_on.marks.isdisjoint(finding.marks):
            return math.inf
        return self.coverage(side).distance(extent)

    def gap(self, side: Side, finding: Finding) -> str:
        """Why a usable recording is not covered, as a predicate; empty if it is."""
        coverage = self.coverage(side)
        extent = finding.within(coverage.most)
        gap = coverage.gap(extent) if extent else ""
        start = f"would be cut to its first {coverage.most:.0f} s of speech, and that part "
        return start + gap if gap and extent != finding.extent else gap

    def clips(self, side: Side, sources: Sequence[Source], finding: Finding) -> tuple[Clip, ...]:
        """What is used of a recording: nothing if it is refused, and no more than was validated."""
        covered = self.distance(side, finding) < math.inf
        return clips(sources, finding.amounts, self.coverage(side).most) if covered else ()

    def enrol(self, side: Side, members: Iterable[tuple[Sequence[Source], Finding]]) -> Enrol:
        used = tuple(self.clips(side, sources, finding) for sources, finding in members)
        return Enrol(self.scorer, side, used, self.fewest_vectors[side])

    def cautions(self, side: Side, finding: Finding) -> list[str]:
        """What a reader must know about a covered recording, as predicates."""
        coverage, amount, cautions = self.coverage(side), sum(finding.amounts), list(finding.warnings)
        if amount > coverage.most:
            cautions.append(
                f"holds {amount:.1f} {coverage.unit}, and was cut to {coverage.most:.1f}, the most that was validated."
            )
        # The recordings of a simulated validation keep no codec's name, and were made to resemble the case's.
        if (not self.simulation and self.lossy_codecs) and (
            new := [codec for codec in finding.lossy_codecs if codec not in self.lossy_codecs[side]]
        ):
            cautions.append(
                f"is coded with {' and '.join(new)}, as no validation recording on its side was. "
                "A codec can make one speaker look like two."
            )
        if not self.tested_on.marks.isdisjoint(finding.marks):
            cautions.append("was used to validate this system, so the calibration is not independent of it.")
        return cautions


def cuts_of(calibrations: Sequence[Calibrated], side: Side) -> tuple[float, ...]:
    return tuple(sorted({float(each.coverage(side).most) for each in calibrations}))


def choose(
    calibrations: Sequence[Calibrated], known: Sequence[Finding], questioned: Sequence[Finding], preferred: str
) -> Ints:
    """For each pair, the index of the calibration that covers it, or -1. Of several: the preferred, else the
    nearest, else the last, which is the newest."""

    def distances(side: Side, findings: Sequence[Finding]) -> Floats:
        return np.array([[each.distance(side, finding) for finding in findings] for each in calibrations])

    costs = distances("known", known)[:, :, None] + distances("questioned", questioned)[:, None, :]
    costs -= 1e9 * np.array([each.conditions == preferred for each in calibrations])[:, None, None]
    return np.where(costs.min(axis=0) < math.inf, len(costs) - 1 - costs[::-1].argmin(axis=0), -1)


def refusal(calibrations: Sequence[Calibrated], sides: Sequence[tuple[Side, str, Finding]]) -> RefusedError:
    """Why no calibration may be used on these recordings, each given with its side and its name."""
    for _, name, finding in sides:
        if not finding.extent:
            return RefusedError(f"{name} {finding.problem}", finding.reason)
        if any(not each.trained_on.marks.isdisjoint(finding.marks) for each in calibrations):
            return RefusedError(
                f"{name} is in the population that trained this system. Validate a system without it.", "IN_POPULATION"
            )
    gaps = [
        f"For {each.conditions}: {name} {gap}."
        for each in calibrations
        for side, name, finding in sides
        if (gap := each.gap(side, finding))
    ]
    return RefusedError(
        f"No calibration covers these conditions. {' '.join(gaps)} "
        "Validate the system on recordings like these, or let `voicelr case` build one for them.",
        "NOT_COVERED",
    )


def unscored(sides: Sequence[tuple[str, Sequence[str]]]) -> str:
    """Why a trial between usable recordings has no LR, from each side's name and its problems with the parts."""
    problems = " ".join(f"{name} {problem}" for name, problems in sides for problem in problems)
    return problems or "The trials were too few to fit a calibration that had seen neither of these speakers."
