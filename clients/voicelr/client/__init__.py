"""The Python SDK."""

from importlib import import_module
from typing import TYPE_CHECKING

from voicelr.core.errors import (
    DeniedError,
    InvalidError,
    NotFoundError,
    RefusedError,
    UnauthenticatedError,
    UnavailableError,
    VoicelrError,
)

if TYPE_CHECKING:
    from voicelr.client.asynchronous import AsyncClient
    from voicelr.client.client import Client
    from voicelr.client.inputs import Selection
    from voicelr.client.reporting import case_details

__all__ = [
    "AsyncClient",
    "Client",
    "DeniedError",
    "InvalidError",
    "NotFoundError",
    "RefusedError",
    "Selection",
    "UnauthenticatedError",
    "UnavailableError",
    "VoicelrError",
    "case_details",
]

_MODULES = {"AsyncClient": "asynchronous", "Client": "client", "Selection": "inputs", "case_details": "reporting"}


def __getattr__(name: str) -> object:
    """gRPC is imported on first use, so that `voicelr --help` does not wait for it."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
