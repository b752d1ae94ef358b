"""Blocks of a batch's rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import ClassVar

import msgspec
import numpy as np

from voicelr.core.arrays import Arrays, Floats, Ints, Mask
from voicelr.core.models.method import Side
from voicelr.workers import metrics
from voicelr.workers.calibrated import ONE_RECORDING, Calibrated, Evidence, choose, refusal, unscored
from voicelr.workers.steps.scoring import Enrol, Pack, score_packs
from voicelr.workers.steps.step import Step
from voicelr.workers.steps.survey import Finding
from voicelr.workers.workspace import Workspace

TEXT_COLUMNS = ("known", "questioned", "reason", "warnings", "conditions")


class Roster(msgspec.Struct, frozen=True):
    """Some recordings of one side, with the key of their Enrol step under each of the batch's calibrations."""

    names: list[str]
    findings: list[Finding]
    packs: list[str]


class Rows(msgspec.Struct, frozen=True):
    """Columns named as in the API's BatchRows. Those of text hold indices into `texts`."""

    texts: list[str]
    columns: Arrays

    def take(self, rows: Ints) -> "Rows":
        columns = {name: values[rows] for name, values in self.columns.items()}
        used, renumbered = np.unique(np.stack([columns[name] for name in TEXT_COLUMNS]), return_inverse=True)
        columns |= dict(zip(TEXT_COLUMNS, renumbered.reshape(len(TEXT_COLUMNS), -1).astype(np.int32), strict=True))
        return Rows([self.texts[index] for index in used], columns)


class Block(Step[Rows], frozen=True):
    """The trials between two held Rosters: all of them, the held (known, questioned, trial) `pairs`, or the `top`."""

    calibrations: tuple[str, ...]
    conditions: str
    known: str
    questioned: str
    pairs: str = ""
    top: int = 0
    doing: ClassVar[str] = "Scoring"

    def compute(self, workspace: Workspace) -> Rows:
        calibrations = [workspace.load(key, Calibrated) for key in self.calibrations]
        known, questioned = workspace.load(self.known, Roster), workspace.load(self.questioned, Roster)
        columns: Arrays = {}
        if self.pairs:
            k, q, columns["trial"] = workspace.load(self.pairs, np.ndarray)
        else:
            q, k = np.indices((len(questioned.names), len(known.names))).reshape(2, -1)
        chosen = choose(calibrations, known.findings, questioned.findings, self.conditions)[k, q]
        texts = {"": 0}

        def encode(values: Iterable[str]) -> np.ndarray:
            return np.array([texts.setdefault(value, len(texts)) for value in values], np.int32)

        score, bounded, unbounded, chance = np.full((4, len(k)), np.nan)
        reason, warnings = np.zeros((2, len(k)), np.int32)
        for index in np.unique(chosen[chosen >= 0]):
            calibration, rows = calibrations[index], np.flatnonzero(chosen == index)
            known_pack, questioned_pack = (workspace.read(each.packs[index], Enrol) for each in (known, questioned))
            scores = score_packs(workspace, calibration.scorer, known_pack, questioned_pack)[k[rows], q[rows]]
            bounded[rows], unbounded[rows] = calibration.calibrator.apply(scores)
            metrics.note_scores(self.calibrations[index], unbounded[rows])
            score[rows] = scores[:, 0] if scores.shape[1] == 1 else unbounded[rows]
            failed = rows[np.isnan(bounded[rows])]
            reason[failed] = encode(
                unscored([(_THE_KNOWN, known_pack.problems(i)), (_THE_QUESTIONED, questioned_pack.problems(j))])
                for i, j in zip(k[failed].tolist(), q[failed].tolist(), strict=True)
            )
            left, of_known = _cautions(calibration, "known", known, known_pack)
            right, of_questioned = _cautions(calibration, "questioned", questioned, questioned_pack)
            both = encode(f"{first} {second}".strip() for first in left for second in right)
            warnings[rows] = both[of_known[k[rows]] * len(right) + of_questioned[q[rows]]]
            if self.top:
                chance[rows] = _chance(workspace.load(calibration.evidence, Evidence), unbounded[rows])
        listed = list(texts)
        same = np.flatnonzero(_share_a_recording(known, questioned)[k, q] & (chosen >= 0))
        warnings[same] = encode(f"{listed[warning]} {ONE_RECORDING}".strip() for warning in warnings[same])
        refused = np.flatnonzero(chosen < 0)
        reason[refused] = encode(
            str(refusal(calibrations, [("known", _THE_KNOWN, left), ("questioned", _THE_QUESTIONED, right)]))
            for left, right in ((known.findings[k[row]], questioned.findings[q[row]]) for row in refused)
        )
        columns |= {"known": encode(known.names)[k], "questioned": encode(questioned.names)[q]}
        columns |= {"score": score, "log10_lr": bounded, "log10_lr_unbounded": unbounded}
        conditions = encode([*(each.conditions for each in calibrations), ""])[chosen]
        columns |= {"reason": reason, "warnings": warnings, "conditions": conditions}
        if not self.top:
            return Rows(list(texts), columns)
        searched = np.bincount(q, ~np.isnan(unbounded)).astype(np.int32)[q]
        return _best(Rows(list(texts), columns | {"place": q, "searched": searched, "chance": chance}), self.top)


class Rank(Step[Rows], frozen=True):
    """The best rows of a search, from the blocks in which the same questioned recordings met the whole gallery."""

    blocks: tuple[Block, ...]
    doing: ClassVar[str] = "Ranking"

    def identity(self) -> object:
        return [block.key for block in self.blocks]

    def needs(self) -> tuple[Block, ...]:
        return self.blocks

    def compute(self, workspace: Workspace) -> Rows:
        texts: list[str] = []
        parts = []
        for rows in map(workspace.get, self.blocks):
            parts.append(rows.columns | {name: rows.columns[name] + len(texts) for name in TEXT_COLUMNS})
            texts += rows.texts
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        searched = np.bincount(columns["place"], columns["searched"] * (columns["rank"] == 1)).astype(np.int32)
        best = _best(Rows(texts, columns | {"searched": searched[columns["place"]]}), self.blocks[0].top)
        columns = {name: values for name, values in best.columns.items() if name not in ("place", "chance")}
        return Rows(best.texts, columns | {"chance_hits": best.columns["chance"] * columns["searched"]})


_THE_KNOWN, _THE_QUESTIONED = "The known recording", "The questioned recording"


def _cautions(calibration: Calibrated, side: Side, roster: Roster, pack: Pack) -> tuple[list[str], Ints]:
    """The distinct warnings about a side's recordings, and which of them is each recording's."""
    texts = []
    for member, finding in enumerate(roster.findings):
        lacking = [f"{problem} That part was left out." for problem in pack.problems(member)]
        cautions = dict.fromkeys([*calibration.cautions(side, finding), *pack.notes.get(member, []), *lacking])
        texts.append(" ".join(f"The {side} recording {caution}" for caution in cautions))
    distinct, which = np.unique(texts, return_inverse=True)
    return distinct.tolist(), which


def _share_a_recording(known: Roster, questioned: Roster) -> Mask:
    rows = defaultdict(list)
    for row, finding in enumerate(known.findings):
        for mark in finding.marks:
            rows[mark].append(row)
    shared = np.zeros((len(known.names), len(questioned.names)), bool)
    for column, finding in enumerate(questioned.findings):
        shared[[row for mark in finding.marks for row in rows.get(mark, ())], column] = True
    return shared


def _chance(evidence: Evidence, log10_lr: Floats) -> Floats:
    """The share of different-speaker trials that reach each LR. One is added, so that no hit is called impossible."""
    different = evidence.ratios.log10_lr_unbounded[~evidence.trials.same_speaker]
    different = np.sort(different[~np.isnan(different)])
    share: Floats = (len(different) - np.searchsorted(different, log10_lr) + 1) / (len(different) + 1)
    return np.where(np.isnan(log10_lr), np.nan, share)


def _best(rows: Rows, top: int) -> Rows:
    """Each questioned recording's top rows, ranked. One that could not be searched keeps one row, for its reason."""
    place, log10_lr = rows.columns["place"], rows.columns["log10_lr_unbounded"]
    order = np.lexsort((-log10_lr, place))
    rank = np.arange(len(order)) - np.searchsorted(place[order], place[order]) + 1
    scored = ~np.isnan(log10_lr[order])
    kept = (rank == 1) | (scored & (rank <= top))
    best = rows.take(order[kept])
    return Rows(best.texts, best.columns | {"rank": (rank * scored)[kept].astype(np.int32)})
