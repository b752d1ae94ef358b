"""How anything connects to a server: the SDK to a front, and a front to the calibration service."""

import ipaddress
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

import grpc


class Credentials(NamedTuple):
    """A bearer token, and the paths of PEM files: the authority to trust, and a client's certificate with its key."""

    token: str = ""
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""

    def __repr__(self) -> str:
        return "Credentials(...)"


def is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    return False


def needs_tls(address: str, credentials: Credentials) -> bool:
    return bool(credentials.ca_file or credentials.cert_file) or not is_loopback(address)


def open_channel(address: str, credentials: Credentials, options: Sequence[tuple[str, int]]) -> grpc.Channel:
    """Plaintext never leaves the machine, not even for a proxy."""
    if is_loopback(address):
        options = [*options, ("grpc.enable_http_proxy", 0)]
    if needs_tls(address, credentials):
        paths = credentials.ca_file, credentials.key_file, credentials.cert_file
        tls = grpc.ssl_channel_credentials(*(Path(path).read_bytes() if path else None for path in paths))
        channel = grpc.secure_channel(address, tls, options)
    else:
        channel = grpc.insecure_channel(address, options)
    return grpc.intercept_channel(channel, _Bearer(credentials.token)) if credentials.token else channel


class _Bearer(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor, grpc.StreamUnaryClientInterceptor):
    """gRPC's own call credentials start a thread for every call, and do not work on loopback without TLS."""

    def __init__(self, token: str) -> None:
        self._header = ("authorization", f"Bearer {token}")

    def _intercept(self, continuation: Any, details: Any, request: Any) -> Any:
        return continuation(details._replace(metadata=[*(details.metadata or ()), self._header]), request)

    intercept_unary_unary = intercept_unary_stream = intercept_stream_unary = cast(Any, _intercept)
