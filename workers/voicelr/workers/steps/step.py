"""What every step is."""

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar

import msgspec

if TYPE_CHECKING:
    from voicelr.workers.workspace import Workspace

T_co = TypeVar("T_co", covariant=True)


def fingerprint(*values: object) -> str:
    """A name for JSON-like values: 128 bits of their SHA-256."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()[:32]


class Step(msgspec.Struct, Generic[T_co], frozen=True, tag=True):
    """A pure function of its fields, which hold keys and settings, never arrays. If its output exists, it is done."""

    version: ClassVar[int] = 1
    """Raise it whenever the output changes, so that cached outputs are not reused."""

    doing: ClassVar[str] = "Working"
    """What a progress bar says meanwhile."""

    @property
    def key(self) -> str:
        return f"{self.folder()}cache/{type(self).__name__}/{fingerprint(self.version, self.identity())}"

    def folder(self) -> str:
        """A step that concerns one recording lies under that recording's hash."""
        return ""

    def identity(self) -> object:
        """All that the output depends on."""
        return self

    def needs(self) -> Iterable["Step[object]"]:
        """Steps that `compute` will ask for, so that a job can spread them over the workers first."""
        return ()

    def compute(self, workspace: "Workspace") -> T_co:
        raise NotImplementedError
