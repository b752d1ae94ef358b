"""What the settings demand of a server's callers, and of its own calls."""

import logging
import ssl
from pathlib import Path

import grpc

from voicelr.api.channels import Credentials, is_loopback
from voicelr.core.errors import InvalidError, RefusedError
from voicelr.services.access.callers import Callers
from voicelr.services.access.guard import Identify
from voicelr.services.access.roles import Caller
from voicelr.services.cluster.settings import ClusterSettings

_log = logging.getLogger(__name__)


def check_exposure(settings: ClusterSettings, address: str) -> None:
    needed = ("tls_cert_file", "tls_key_file", "callers_file")
    missing = [f"VOICELR_{name.upper()}" for name in needed if not getattr(settings, name)]
    if missing and not is_loopback(address):
        raise RefusedError(
            f"{address} is not a loopback address, so it needs TLS and credentials. Set {' and '.join(missing)}."
        )


def identify_of(settings: ClusterSettings, relays: bool) -> Identify:
    if settings.callers_file:
        return Callers(Path(settings.callers_file), relays).identify
    _log.warning("VOICELR_CALLERS_FILE is not set, so every user of this machine may do anything.")
    return lambda _: Caller("anonymous", "administer")


def tls_of(settings: ClusterSettings) -> grpc.ServerCredentials | None:
    """The files are read for each new connection, so a renewed certificate needs no restart."""
    paths = settings.tls_key_file, settings.tls_cert_file, settings.client_ca_file
    if not any(paths):
        return None
    if not (settings.tls_cert_file and settings.tls_key_file):
        raise InvalidError("TLS needs both VOICELR_TLS_CERT_FILE and VOICELR_TLS_KEY_FILE.")
    in_use: list[bytes] = []

    def renewed() -> grpc.ServerCertificateConfiguration | None:
        key, chain, authority = found = [Path(path).read_bytes() if path else b"" for path in paths]
        if found == in_use:
            return None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file, password="")
        if settings.client_ca_file:
            context.load_verify_locations(settings.client_ca_file)
        in_use[:] = found
        return grpc.ssl_server_certificate_configuration([(key, chain)], authority or None)

    try:
        first = renewed()
    except OSError as error:
        raise InvalidError(f"The TLS certificate, its key or the clients' authority is unusable: {error}.") from None
    assert first
    return grpc.dynamic_ssl_server_credentials(first, renewed, bool(settings.client_ca_file))  # type: ignore[arg-type]


def relay_credentials(settings: ClusterSettings) -> Credentials:
    """A front that has TLS expects it of the calibration service, and shows it the same certificate."""
    if not settings.relay_token and (settings.callers_file or not is_loopback(settings.calibration_server)):
        raise InvalidError("VOICELR_RELAY_TOKEN is not set. Make one with `voicelr token front --role relay`.")
    ca_file = settings.ca_file if settings.tls_cert_file or not is_loopback(settings.calibration_server) else ""
    return Credentials(settings.relay_token.strip(), ca_file, settings.tls_cert_file, settings.tls_key_file)
