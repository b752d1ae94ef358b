"""The design of a validation: who trains, who is tested, and the checks that keep the two apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from voicelr.api.v1.validation_pb2 import CreateValidationRequest
from voicelr.core.errors import InvalidError, unknown
from voicelr.core.matching import Simulation
from voicelr.core.text import column_name
from voicelr.workers.corpora import Corpora
from voicelr.workers.sources import Member
from voicelr.workers.steps.step import fingerprint

_MOST_LISTED = 200


class Design(msgspec.Struct, frozen=True, kw_only=True):
    """`relevant` describes the population. `objection` says why no calibration from this design may be activated."""

    population: list[Member]
    known: list[Member]
    questioned: list[Member]
    within: tuple[str, ...] = ()
    relevant: str = ""
    objection: str = ""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    simulation: Simulation | None = None
    """The conditions to train for, where the trials were themselves simulated. Otherwise they are measured."""


def design_of(request: CreateValidationRequest, corpora: Corpora) -> Design:
    roles = [corpora.members(manifest) for manifest in (request.population, request.known, request.questioned)]
    corpus, notes = corpora.members(request.corpus), []
    if corpus and any(roles):
        raise InvalidError("Give either one corpus, or a population with known and questioned recordings, not both.")
    (corpus, *roles), warnings = where([corpus, *roles], request.where)
    within = tuple(map(column_name, request.within))
    for label in within:
        check_label(label, [*corpus, *roles[1], *roles[2]])
    if corpus:
        refuse(duplicates(corpus))
        roles = list(split(corpus, within))
        notes.append("One corpus was split by speaker. Each test speaker's first session is the known side.")
    population, known, questioned = roles
    refuse(problems(population, known, questioned))
    for role, members in zip(("population", "known", "questioned"), roles, strict=True):
        if not members:
            raise InvalidError(f"No {role} recordings were given, or none is left in the relevant population.")
    if not all(member.sessions for member in (*known, *questioned)):
        warnings.append("Some recordings have no session, so each such file was assumed to be a session of its own.")
    return Design(
        population=population,
        known=pooled(known) if request.pool_known else known,
        questioned=questioned,
        within=within,
        relevant=" and ".join(request.where),
        notes=tuple(notes),
        warnings=tuple(warnings),
    )


def where(groups: Sequence[Sequence[Member]], terms: Iterable[str]) -> tuple[list[list[Member]], list[str]]:
    """The members of each group that meet every LABEL=VALUE and LABEL!=VALUE, and warnings about terms."""
    everyone = [member for group in groups for member in group]
    kept, warnings = [list(group) for group in groups], []
    for term in terms:
        label, sign, value = (text.strip() for text in term.partition("="))
        if not sign:
            raise InvalidError(f"'{term}' is not of the form LABEL=VALUE or LABEL!=VALUE.")
        equal, label = not label.endswith("!"), column_name(label.removesuffix("!"))
        check_label(label, everyone)
        values = {member.label(label) or "" for member in everyone}
        if value not in values:
            if equal or value.casefold() in map(str.casefold, values):
                raise unknown(f"{label} with the value", value, sorted(values)[:_MOST_LISTED])
            warnings.append(f"{term} excluded nothing: no recording has that {label}.")
        kept = [[member for member in group if (member.label(label) == value) == equal] for group in kept]
    return kept, warnings


def check_label(label: str, members: Sequence[Member]) -> None:
    if lacking := next((member for member in members if member.label(label) is None), None):
        error = unknown("label", label, ["speaker", "session", "condition", *lacking.labels])
        raise InvalidError(f"{lacking.origin}: {error}")


def by_speaker(members: Iterable[Member]) -> dict[str, list[Member]]:
    speakers = defaultdict(list)
    for member in members:
        speakers[member.speaker].append(member)
    return speakers


def session_of(member: Member) -> tuple[str, ...]:
    return member.sessions or (member.sources[0].file,)


def split(corpus: Sequence[Member], within: Sequence[str]) -> tuple[list[Member], list[Member], list[Member]]:
    """Population, known and questioned. Up to half of the speakers are tested, evenly over the `within` groups."""
    speakers = by_speaker(corpus)
    recurring = [name for name, members in speakers.items() if len(set(map(session_of, members))) > 1]
    if not recurring:
        raise InvalidError("No speaker of the corpus has two sessions, so there can be no same-speaker trial.")
    recurring.sort(key=lambda name: ([speakers[name][0].label(label) for label in within], fingerprint(name)))
    count = min(len(recurring), len(speakers) // 2)
    tested = {recurring[index * len(recurring) // count] for index in range(count)}
    test = [member for member in corpus if member.speaker in tested]
    first = [session_of(member) == session_of(speakers[member.speaker][0]) for member in test]
    return (
        [member for member in corpus if member.speaker not in tested],
        [member for member, known in zip(test, first, strict=True) if known],
        [member for member, known in zip(test, first, strict=True) if not known],
    )


def pooled(known: Sequence[Member]) -> list[Member]:
    groups = defaultdict(list)
    for member in known:
        groups[member.speaker, member.condition].append(member)
    return [
        msgspec.structs.replace(
            members[0],
            name=" + ".join(member.name for member in members),
            sources=tuple(source for member in members for source in member.sources),
            sessions=tuple(session for member in members for session in member.sessions),
        )
        for members in groups.values()
    ]


def problems(population: Sequence[Member], known: Sequence[Member], questioned: Sequence[Member]) -> Iterator[str]:
    for members in (population, known, questioned):
        yield from duplicates(members)
    speakers = {member.speaker: member for member in reversed(population)}
    files = {source.file: member for member in population for source in member.sources}
    enrolled = {member.sources: member for member in known}
    for member in (*known, *questioned):
        if member.speaker and (other := speakers.pop(member.speaker, None)):
            yield f"{member.origin}: speaker {member.speaker} is in the population too ({other.origin})."
        if other := files.get(member.sources[0].file):
            yield f"{member.origin}: {member.name} is the same file as {other.name} in the population ({other.origin})."
    for member in questioned:
        if (other := enrolled.get(member.sources)) and other.speaker != member.speaker:
            yield f"{member.origin}: {member.name} is also listed under speaker {other.speaker} ({other.origin})."


def duplicates(members: Sequence[Member]) -> Iterator[str]:
    """Rows that have no speaker, or that repeat an earlier row's audio."""
    first: dict[object, Member] = {}
    for member in members:
        if not member.speaker:
            yield f"{member.origin}: speaker is empty."
        other = first.setdefault(member.sources, member)
        if other is not member:
            yield f"{member.origin}: {member.name} is a duplicate of {other.name} ({other.origin})."


def refuse(found: Iterable[str]) -> None:
    if lines := list(found):
        more = [f"... and {len(lines) - _MOST_LISTED:,} more."] if len(lines) > _MOST_LISTED else []
        raise InvalidError("\n".join(lines[:_MOST_LISTED] + more), "MANIFEST_PROBLEMS")
