"""The report of a case: one document for a practitioner to sign and a court to read."""

import msgspec

from voicelr.core.audio.speech import Quality
from voicelr.core.calibration.calibrator import Fit
from voicelr.core.calibration.trials import Ratios, Trials
from voicelr.core.evaluation.measures import Measures
from voicelr.core.report.picture import Picture
from voicelr.core.report.verbal import DEFAULT, Step

SAME_SPEAKER = "The speaker in the questioned recording is the speaker in the known recording."
DIFFERENT_SPEAKER = "The speaker in the questioned recording is some other speaker from the relevant population."
NOT_MATCHED = ("speaking style", "language", "the time between the recordings")


class Exhibit(msgspec.Struct, frozen=True, kw_only=True):
    """A recording. `selection` says in words which part was used, and is empty for all of it."""

    name: str
    sha256: str
    quality: Quality | None = None
    picture: Picture | None = None
    selection: str = ""


class Basis(msgspec.Struct, frozen=True, kw_only=True):
    """The calibration behind a result, and its validation. `simulated` says, step by step, how the validation's
    recordings were degraded to resemble the case, and is empty if they were used as recorded."""

    calibration: str
    conditions: str
    coverage: str
    protocol: str
    trials: Trials
    ratios: Ratios
    measures: Measures
    simulated: tuple[str, ...] = ()


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """One comparison, as it was recorded. `scores` has each part's score, None where it gave none."""

    id: str
    log10_lr: float
    log10_lr_unbounded: float
    interval: tuple[float, float]
    scores: tuple[float | None, ...]
    fit: Fit
    basis: Basis


class Earlier(msgspec.Struct, frozen=True, kw_only=True):
    """An earlier comparison of the same two recordings."""

    id: str
    created: str
    system: str
    log10_lr: float


class CloseSpeaker(msgspec.Struct, frozen=True):
    """A speaker of the population who resembles a recording of the case. `detail` says which, and how closely."""

    speaker: str
    detail: str


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """One questioned recording, with its result or else the cause of its refusal."""

    questioned: Exhibit
    result: Result | None = None
    refusal: str = ""
    warnings: tuple[str, ...] = ()
    earlier: tuple[Earlier, ...] = ()


class CaseReport(msgspec.Struct, frozen=True, kw_only=True):
    """`method` is a sentence, `recipe` the recipe as text, and `parts` names the score columns. `known` holds the
    recordings of the one known speaker. `reproduce` holds commands, and `provenance` versions and hashes by name."""

    known: tuple[Exhibit, ...]
    findings: tuple[Finding, ...]
    system: str
    method: str
    recipe: str
    parts: tuple[str, ...]
    population: str
    population_speakers: int
    population_recordings: int
    created: str
    reference: str = ""
    examiner: str = ""
    same_speaker_proposition: str = SAME_SPEAKER
    different_speaker_proposition: str = DIFFERENT_SPEAKER
    scale: tuple[Step, ...] = DEFAULT
    close_speakers: tuple[CloseSpeaker, ...] = ()
    warnings: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    not_matched: tuple[str, ...] = NOT_MATCHED
    reproduce: tuple[str, ...] = ()
    provenance: dict[str, str] = {}
