"""The report of a validation: how well a system's likelihood ratios hold up on labelled trials."""

import msgspec

from voicelr.core.arrays import Ints
from voicelr.core.calibration.calibrator import Calibrator
from voicelr.core.calibration.trials import Ratios, Trials
from voicelr.core.evaluation.measures import Measures


class Skipped(msgspec.Struct, frozen=True):
    recording: str
    reason: str


class ConditionPair(msgspec.Struct, frozen=True, kw_only=True):
    """The trials of one pair of conditions. `known_recording` and `questioned_recording` give, for each trial, an index
    into the report's `recordings`. `not_activated` is the cause, or empty if the calibration was activated."""

    known: str
    questioned: str
    band: str
    coverage: str
    calibrator: Calibrator
    trials: Trials
    ratios: Ratios
    measures: Measures | None
    known_recording: Ints
    questioned_recording: Ints
    not_activated: str = ""


class ValidationReport(msgspec.Struct, frozen=True, kw_only=True):
    """`parts` names the score columns. The trials' speaker numbers index `speakers`, in every pair of conditions.
    `notes` inform; `warnings` bear on whether the results can be trusted."""

    title: str
    recipe: str
    parts: tuple[str, ...]
    population: str
    population_speakers: int
    population_recordings: int
    protocol: str
    measures: Measures | None
    conditions: tuple[ConditionPair, ...]
    speakers: tuple[str, ...]
    recordings: tuple[str, ...]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    skipped: tuple[Skipped, ...] = ()
