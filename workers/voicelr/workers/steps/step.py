"""What every step is."""

import hashlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

import msgspec

if TYPE_CHECKING:
    from voicelr.workers.workspace import Workspace

T_co = TypeVar("T_co", covariant=True)

MARK_DIGITS = 12
_MOST_MARKS = 16


def fingerprint(*values: object) -> str:
    """A name for JSON-like values: 128 bits of their SHA-256."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:32]


def hashes_in(value: object) -> list[str]:
    """Every SHA-256 that a JSON-like value mentions, in order."""
    return sorted(set(re.findall("[0-9a-f]{64}", msgspec.json.encode(value).decode())))


class Step(msgspec.Struct, Generic[T_co], frozen=True, tag=True):
    """A pure function of its fields, which hold keys and settings, never arrays. If its output exists, it is done."""

    version: ClassVar[int] = 1
    """Raise it whenever the output changes, so that cached outputs are not reused."""

    doing: ClassVar[str] = "Working"
    """What a progress bar says meanwhile."""

    @property
    def key(self) -> str:
        """A key names every file that its output is made from, or else lies in the cache that any erasure drops."""
        name = f"cache/{type(self).__name__}/{fingerprint(self.version, self.identity())}"
        if not (folder := self.folder()):
            return name
        marks = [f"-{sha256[:MARK_DIGITS]}" for sha256 in hashes_in(self) if sha256 not in folder]
        return name if len(marks) > _MOST_MARKS else folder + name + "".join(marks)

    def folder(self) -> str:
        """A step that concerns one recording lies under that recording's hash. It must not read the shared cache."""
        return ""

    def identity(self) -> object:
        """All that the output depends on."""
        return self

    def needs(self) -> Iterable["Step[object]"]:
        """Steps that `compute` will ask for, so that a job can spread them over the workers first."""
        return ()

    def compute(self, workspace: "Workspace") -> T_co:
        raise NotImplementedError
