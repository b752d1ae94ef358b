"""The checks of settings and credentials. None of these tests listens or connects."""

import grpc
import pytest

from voicelr.api.channels import Credentials, open_channel
from voicelr.client.credentials import credentials_of
from voicelr.core.errors import InvalidError, RefusedError
from voicelr.services.access.callers import Callers
from voicelr.services.cluster.protection import check_exposure, relay_credentials, tls_of
from voicelr.services.cluster.settings import ClusterSettings

PROTECTED = {"tls_cert_file": "tls.crt", "tls_key_file": "tls.key", "callers_file": "callers.toml"}
BEYOND = ["0.0.0.0:1", "[::]:1", "192.0.2.1:1", "front.example:1", "localhost.example:1", "127.0.0.1.example:1"]


def settings(**values):
    return ClusterSettings(redis_url="", s3_url="", s3_access_key="", s3_secret_key="", **values)


@pytest.mark.parametrize("address", BEYOND)
@pytest.mark.parametrize("lacking", PROTECTED)
def test_address_beyond_loopback_needs_tls_and_callers(address, lacking):
    check_exposure(settings(**PROTECTED), address)
    with pytest.raises(RefusedError, match=f"Set VOICELR_{lacking.upper()}\\."):
        check_exposure(settings(**PROTECTED | {lacking: ""}), address)


@pytest.mark.parametrize("address", [*BEYOND, "dns:///front.example:1", "127.0.0.1:1", "[::1]:1", "localhost:1"])
def test_token_goes_in_plaintext_only_to_loopback_and_never_through_a_proxy(address, monkeypatch):
    opened = {}
    for kind in ("secure", "insecure"):
        monkeypatch.setattr(grpc, f"{kind}_channel", lambda *given, kind=kind: opened.update({kind: given[-1]}))
    open_channel(address, Credentials("token"), [])
    assert opened == (
        {"secure": []} if "example" in address or address in BEYOND else {"insecure": [("grpc.enable_http_proxy", 0)]}
    )


@pytest.mark.parametrize("values", [PROTECTED, {"calibration_server": "calibration.example:1"}])
def test_front_needs_a_relay_token(values):
    with pytest.raises(InvalidError, match="VOICELR_RELAY_TOKEN is not set"):
        relay_credentials(settings(**values))


@pytest.mark.parametrize(
    "values", [{"client_ca_file": __file__}, {"tls_cert_file": __file__, "tls_key_file": __file__}]
)
def test_incomplete_or_unusable_tls_never_falls_back_to_plaintext(values):
    with pytest.raises(InvalidError, match="TLS"):
        tls_of(settings(**values))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('role = "root"\ncommon_name = "a"', "role"),
        ('role = "read"', "either token_sha256 or common_name"),
        ('role = "read"\ntoken = "s3cret"', "unknown field `token`"),
        ('role = "read"\ntoken_sha256 = "s3cret"', "token_sha256"),
        ('role = "read"\ncommon_name = "a"\n[[caller]]\nname = "b"\nrole = "compare"\ncommon_name = "a"', "the same"),
    ],
)
def test_faulty_callers_file_is_explained(entry, cause, tmp_path):
    (tmp_path / "callers.toml").write_text(f'[[caller]]\nname = "ana"\n{entry}')
    with pytest.raises(InvalidError, match=cause) as raised:
        Callers(tmp_path / "callers.toml", relays=False)
    assert "s3cret" not in str(raised.value).rpartition("callers.toml")[2]


@pytest.mark.parametrize(
    ("access", "cause"),
    [
        ({"token": "two\nlines"}, "token is malformed"),
        ({"ca_file": "absent.pem"}, "absent.pem cannot be used: No such file"),
        ({"cert_file": __file__}, "needs both"),
        ({"cert_file": __file__, "key_file": __file__}, "unencrypted key"),
    ],
)
def test_faulty_credentials_of_a_client_are_explained(access, cause):
    with pytest.raises(InvalidError, match=cause):
        credentials_of(access)
