"""Light descriptions of what is compared. The audio loads on demand, in steps."""

from collections.abc import Sequence

import msgspec

from voicelr.core.audio.degradation import Degradation


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """An uploaded file, the part of it that is selected, and what is simulated on that part. It holds no names.

    `half` is 1 or 2 for that half of the selection. An `upsampled` source comes down to 8 kHz and goes up again.
    """

    file: str
    channel: int = 0
    ranges: tuple[tuple[float, float], ...] = ()
    tier: str = ""
    labels: tuple[str, ...] = ()
    annotation: str = ""
    table: bool = False
    half: int = 0
    degradations: tuple[Degradation, ...] = ()
    upsampled: bool = False


class Clip(msgspec.Struct, frozen=True, omit_defaults=True):
    """The start of a source, up to `limit` seconds of net speech or that many tokens."""

    source: Source
    limit: float | None = None

    def degraded(self, chain: Sequence[Degradation]) -> "Clip":
        """The same stretch of the source, degraded."""
        if not chain:
            return self
        cut = msgspec.structs.replace(chain[0], speech_s=float(self.limit or 0))
        return Clip(msgspec.structs.replace(self.source, degradations=(*self.source.degradations, cut, *chain[1:])))


def clips(sources: Sequence[Source], amounts: Sequence[float], most: float) -> tuple[Clip, ...]:
    """As much of the sources as comes to `most`, each giving in proportion to what it holds."""
    share = most / sum(amounts)
    return tuple(
        Clip(source, round(float(amount * share), 2) if share < 1 else None)
        for source, amount in zip(sources, amounts, strict=True)
    )


class Member(msgspec.Struct, frozen=True, kw_only=True):
    """One row of a manifest, or several that enrol one speaker together. `origin` says which row, for messages."""

    name: str
    sources: tuple[Source, ...]
    speaker: str = ""
    sessions: tuple[str, ...] = ()
    condition: str = ""
    labels: dict[str, str] = {}
    origin: str = ""

    def label(self, name: str) -> str | None:
        own = {"speaker": self.speaker, "session": "+".join(self.sessions), "condition": self.condition}
        return own.get(name, self.labels.get(name))
