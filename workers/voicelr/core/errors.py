"""The errors that a user can meet. Each carries a stable reason, which the API passes on as ErrorInfo."""

from collections.abc import Iterable


class VoicelrError(Exception):
    """The root of every error that is meant to be shown: what, where, and what to do."""

    reason = "FAILED"

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or self.reason


class InvalidError(VoicelrError):
    """A request, manifest, recipe or setting is malformed."""

    reason = "INVALID_ARGUMENT"


class UnusableError(VoicelrError):
    """One recording cannot be used, and never will be with these settings.

    The message is a predicate ("holds no speech."), since only the caller knows the recording's name.
    """

    reason = "UNUSABLE_RECORDING"


class RefusedError(VoicelrError):
    """A rule that protects the answer forbids the request."""

    reason = "REFUSED"


class NotFoundError(VoicelrError):
    """The thing named does not exist."""

    reason = "NOT_FOUND"


class DamagedError(VoicelrError):
    """A stored object is not what was written."""

    reason = "DAMAGED"


class UnavailableError(VoicelrError):
    """A part of the system cannot be reached just now. The same request may succeed later."""

    reason = "UNAVAILABLE"


class CancelledError(VoicelrError):
    """The job was cancelled."""

    reason = "CANCELLED"


def unknown(what: str, name: str, valid: Iterable[str]) -> InvalidError:
    """The error for a misspelt name, which lists the valid ones."""
    return InvalidError(f"There is no {what} '{name}'. Valid: {', '.join(sorted(valid)) or 'none'}.")
