"""Manifests: which recordings, or which measurements, belong to which speaker."""

import os
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from voicelr.client.bucket import in_bucket
from voicelr.client.tables.ranges import parse_range, parse_ranges
from voicelr.client.tables.reader import Table, read_table
from voicelr.client.tables.tokens import IDENTITY, group_tokens, read_tokens, summary_rows
from voicelr.client.tables.trials import Trial, read_trials
from voicelr.core.errors import InvalidError
from voicelr.core.limits import MAX_ROWS

__all__ = [
    "Manifest",
    "Row",
    "Trial",
    "annotation_beside",
    "parse_ranges",
    "read_manifest",
    "read_tokens",
    "read_trials",
]

_NOT_LABELS = {"path", "channel", "ranges", "start", "end", "tier", "labels", "annotation", *IDENTITY}
_ANNOTATIONS = (".TextGrid", ".textgrid", ".Textgrid", ".TEXTGRID", ".rttm", ".RTTM")
_NOT_RECORDINGS = {".textgrid", ".rttm", ".txt", ".md", ".csv", ".tsv", ".xlsx", ".json", ".lab", ".eaf", ".db", ".ini"}


@dataclass(frozen=True)
class Row:
    """One source: a recording with its selection, or a speaker's tokens from one session."""

    name: str
    where: str
    content: Path | bytes
    table: bool = False
    speaker: str = ""
    session: str = ""
    condition: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    channel: int = 0
    ranges: tuple[tuple[float, float], ...] = ()
    tier: str = ""
    tier_labels: tuple[str, ...] = ()
    annotation: Path | None = None


@dataclass(frozen=True)
class Manifest:
    """The rows that are sound, and every problem of the others. Use the rows only if there are no problems."""

    rows: list[Row]
    problems: list[str]


def read_manifest(path: Path, speakers_required: bool = True) -> Manifest:
    """Read a list of recordings, a table of measurements, or a folder laid out as speaker/session/file."""
    if path.is_dir():
        return _folder(path, speakers_required)
    try:
        table = read_table(path, ("path", "speaker"), MAX_ROWS)
        if speakers_required and "speaker" not in table.columns:
            raise InvalidError(f"{table.name} has no column named speaker. It has: {', '.join(table.columns)}.")
        return _recordings(table, path.parent, speakers_required) if "path" in table.columns else _measurements(table)
    except InvalidError as error:
        return Manifest([], [str(error)])


def annotation_beside(recording: Path) -> Path | None:
    """The TextGrid, or else the RTTM file, that has the recording's stem."""
    return next(filter(os.path.isfile, map(recording.with_suffix, _ANNOTATIONS)), None)


def _recordings(table: Table, folder: Path, speakers_required: bool) -> Manifest:
    manifest = Manifest([], list(table.problems))
    first_rows: dict[object, int] = {}
    for number, cells in table.rows:
        problems = [] if cells.get("speaker") or not speakers_required else ["speaker is empty."]
        row = _recording(cells, table.where(number), folder, problems)
        if row:
            first = first_rows.setdefault((row.content, row.channel, row.ranges, row.tier, row.tier_labels), number)
            if first != number:
                problems.append(f"{row.name} is already in row {first}.")
            if not problems:
                manifest.rows.append(row)
        manifest.problems.extend(f"{table.where(number)}: {problem}" for problem in problems)
    uses = Counter(row.name for row in manifest.rows)
    return Manifest([_told_apart(row) if uses[row.name] > 1 else row for row in manifest.rows], manifest.problems)


def _told_apart(row: Row) -> Row:
    """A file that stands in several rows is named with each row's selection."""
    times = (f"{start:g}-{end:g}" for start, end in row.ranges)
    chosen = filter(None, [f"channel {row.channel}" * bool(row.channel), row.tier, *row.tier_labels, *times])
    return replace(row, name=f"{row.name} [{' '.join(chosen) or 'whole'}]")


def _recording(cells: dict[str, str], where: str, folder: Path, problems: list[str]) -> Row | None:
    """Adds to `problems` all that is wrong with the row."""

    def existing(column: str) -> Path | None:
        name = cells[column].strip('"').replace("\\", "/")
        if in_bucket(name):
            return Path(name)
        # macOS and Windows store accents in different ways.
        spellings = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
        path = next(filter(os.path.isfile, (folder / spelling for spelling in spellings)), None)
        if not path:
            problems.append(f"there is no file {cells[column]}." if cells[column] else f"{column} is empty.")
        return path

    recording = existing("path")
    annotation = existing("annotation") if cells.get("annotation") else recording and annotation_beside(recording)
    tier = cells.get("tier", "")
    tier_labels = tuple(filter(None, map(str.strip, re.split("[,;]", cells.get("labels", "")))))
    if recording and (tier or tier_labels) and not (annotation or cells.get("annotation")):
        problems.append(f"a tier or labels are chosen, but there is no TextGrid or RTTM file beside {cells['path']}.")
    channel = re.fullmatch(r"0*([1-9]\d?)(?:[.,]0+)?|", cells.get("channel", ""))
    if not channel:
        problems.append(f"channel is '{cells['channel']}'. Write 1 for the left or first, 2 for the right or second.")
    try:
        ranges = _ranges(cells)
    except InvalidError as error:
        problems.append(str(error))
        return None
    if not (recording and channel):
        return None
    return Row(
        name=cells["path"],
        where=where,
        content=_resolved(recording),
        speaker=cells.get("speaker", ""),
        session=cells.get("session", ""),
        condition=cells.get("condition", ""),
        labels={column: cell for column, cell in cells.items() if column not in _NOT_LABELS},
        channel=int(channel[1] or 0),
        ranges=ranges,
        tier=tier,
        tier_labels=tier_labels,
        annotation=_resolved(annotation) if annotation else None,
    )


def _resolved(path: Path) -> Path:
    return path if in_bucket(path) else path.resolve()


def _ranges(cells: dict[str, str]) -> tuple[tuple[float, float], ...]:
    ranges, start, end = (cells.get(column, "") for column in ("ranges", "start", "end"))
    if not (start or end):
        return parse_ranges(ranges)
    if ranges or not (start and end):
        raise InvalidError("give either ranges, or both start and end.")
    return (parse_range(start, end),)


def _measurements(table: Table) -> Manifest:
    manifest = Manifest([], table.problems + summary_rows(table))
    for number, cells in table.rows:
        if not cells["speaker"]:
            manifest.problems.append(f"{table.where(number)}: speaker is empty.")
    for tokens in group_tokens(table):
        name = "/".join(filter(None, (tokens.speaker, tokens.session)))
        where = table.where(tokens.first_row)
        if len(tokens.conditions) > 1:
            manifest.problems.append(f"{where}: {name} has several conditions. Give each a session of its own.")
        elif tokens.speaker:
            condition = min(tokens.conditions)
            manifest.rows.append(
                Row(name, where, tokens.content, True, tokens.speaker, tokens.session, condition, tokens.labels)
            )
    return manifest


def _folder(folder: Path, speakers_required: bool) -> Manifest:
    manifest = Manifest([], [])
    for root, subfolders, files in os.walk(folder, followlinks=True):
        levels = Path(root).relative_to(folder).parts
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and len(levels) < 3)
        for path in sorted(Path(root, name) for name in files if not name.startswith(".")):
            if path.suffix.lower() in _NOT_RECORDINGS:
                continue
            if len(levels) > 2 or (speakers_required and not levels):
                manifest.problems.append(f"{path}: a folder must be laid out as speaker/session/file or speaker/file.")
                continue
            if len(manifest.rows) == MAX_ROWS:
                return Manifest([], [f"{folder} holds more than the limit of {MAX_ROWS:,} recordings. Split it."])
            speaker, session, *_ = *levels, "", ""
            name = path.relative_to(folder).as_posix()
            manifest.rows.append(
                Row(name, str(path), path.resolve(), False, speaker, session, annotation=annotation_beside(path))
            )
    return manifest if manifest.rows or manifest.problems else Manifest([], [f"{folder} holds no recordings."])
