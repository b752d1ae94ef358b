"""What decides how a source may be used: its band, length and noise, and the marks by which it is recognised."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec

from voicelr.core.audio.speech import Band
from voicelr.core.calibration.coverage import Extent, pool
from voicelr.core.errors import UnusableError
from voicelr.workers.sources import Source
from voicelr.workers.steps.signal import Measure
from voicelr.workers.steps.step import Step
from voicelr.workers.workspace import Workspace

Row = dict[str, float | str | None]

MAX_TABLE_BYTES = 256 << 20


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of one source, or of several that enrol a speaker. Without an extent it is unusable, and `problem` says why.

    `marks` are the hashes of its files and of their signals. `problem` and `warnings` are predicates.
    """

    marks: tuple[str, ...]
    extent: Extent | None = None
    amounts: tuple[float, ...] = ()
    warnings: tuple[str, ...] = ()
    problem: str = ""
    reason: str = ""


class Survey(Step[list[Finding]], frozen=True):
    sources: tuple[Source, ...]
    doing: ClassVar[str] = "Checking recordings"

    def identity(self) -> object:
        return self, Measure.version

    def needs(self) -> list[Measure]:
        return [Measure.of(source) for source in self.sources if not source.table]

    def compute(self, workspace: Workspace) -> list[Finding]:
        return [examine(workspace, source) for source in self.sources]


def examine(workspace: Workspace, source: Source) -> Finding:
    try:
        workspace.admit(source)
        if source.table:
            tokens = len(rows_of(workspace, source)) / (2 if source.half else 1)
            return Finding((source.file,), Extent(None, tokens), (tokens,))
        measured = workspace.get(Measure.of(source))
    except UnusableError as error:
        return Finding((source.file,), problem=str(error), reason=error.reason)
    quality = measured.measurement.quality
    extent = Extent(Band.WIDE if source.upsampled else quality.band, quality.speech_s, quality.snr_db)
    return Finding((source.file, measured.digest), extent, (quality.speech_s,), quality.warnings)


def together(findings: Sequence[Finding]) -> Finding:
    """One finding for the recordings that enrol a speaker. It is unusable if any of them is."""
    extents = [finding.extent for finding in findings if finding.extent]
    if len(findings) == 1 or len(extents) < len(findings):
        return min(findings, key=lambda finding: bool(finding.extent))
    return Finding(
        tuple(mark for finding in findings for mark in finding.marks),
        pool(extents),
        tuple(extent.amount for extent in extents),
        tuple(dict.fromkeys(warning for finding in findings for warning in finding.warnings)),
    )


def rows_of(workspace: Workspace, source: Source) -> list[Row]:
    if not source.table:
        raise UnusableError("is audio, and this needs a table of measurements.", "NOT_A_TABLE")
    try:
        rows = msgspec.json.decode(workspace.files.read(source.file, MAX_TABLE_BYTES, "is a table"), type=list[Row])
    except msgspec.DecodeError as error:
        raise UnusableError(f"is not a JSON list of rows: {error}.", "NOT_A_TABLE") from None
    if not rows:
        raise UnusableError("has no rows.", "NOT_A_TABLE")
    return rows
