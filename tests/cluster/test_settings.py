import subprocess
import sys

import pytest

from tools.processes import free_port
from voicelr.core.errors import InvalidError
from voicelr.services.cluster.settings import read_settings

LEAST = {
    "VOICELR_REDIS_URL": "rediss://:s3cret@127.0.0.1:6380/2",
    "VOICELR_S3_URL": "https://127.0.0.1:9000",
    "VOICELR_S3_ACCESS_KEY": "lab",
    "VOICELR_S3_SECRET_KEY": "12345678",
}


def test_variables_are_typed_and_the_clients_own_are_let_be():
    extra = {"VOICELR_PROCESSES": "4", "VOICELR_LAPSE_S": "", "VOICELR_SERVER": "127.0.0.1:1", "PATH": "/bin"}
    settings = read_settings(LEAST | extra)
    assert (settings.processes, settings.lapse_s, settings.s3_secret_key) == (4, 10, "12345678")


def test_misspelt_variable_is_named_beside_the_valid_ones():
    with pytest.raises(InvalidError, match=r"no setting 'VOICELR_S3_BUKET'.*VOICELR_S3_BUCKET"):
        read_settings(LEAST | {"VOICELR_S3_BUKET": "lab"})


@pytest.mark.parametrize("name", LEAST)
def test_missing_variable_is_named(name):
    with pytest.raises(InvalidError, match=f"{name} is not set"):
        read_settings(LEAST | {name: ""})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REDIS_URL", "redis:/:s3cret@127.0.0.1"),
        ("REDIS_URL", "redis://:s3cret/@127.0.0.1"),
        ("S3_URL", "127.0.0.1:9000"),
        ("S3_URL", "http://127.0.0.1:9000/bucket"),
        ("S3_BUCKET", "My Bucket"),
        ("LISTEN", "50051"),
        ("LISTEN", "127.0.0.1:65536"),
        ("METRICS_LISTEN", "127.0.0.1:"),
        ("IMPORT_PREFIXES", "intake"),
        ("IMPORT_PREFIXES", "intake/,"),
        ("PROCESSES", "two"),
        ("LAPSE_S", "nan"),
        ("LOG_LEVEL", "loud"),
    ],
)
def test_malformed_variable_is_named_but_not_quoted(name, value):
    with pytest.raises(InvalidError, match=f"VOICELR_{name} is malformed. It must be") as raised:
        read_settings(LEAST | {f"VOICELR_{name}": value})
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda url: {"VOICELR_S3_BUCKET": "absent"}, "NoSuchBucket"),
        (lambda url: {"VOICELR_S3_SECRET_KEY": "wrong"}, "SignatureDoesNotMatch"),
        (lambda url: {"VOICELR_S3_URL": f"http://127.0.0.1:{free_port()}"}, "cannot be reached"),
        (lambda url: {"VOICELR_REDIS_URL": url.replace("//:", "//:wrong")}, "invalid username-password"),
    ],
)
def test_process_that_cannot_use_a_server_says_why_in_one_line_and_ends(servers, change, cause):
    environment = servers.environment | change(servers.environment["VOICELR_REDIS_URL"])
    command = [sys.executable, "-m", "voicelr.services.cluster", "batch"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr
    assert servers.environment["VOICELR_S3_SECRET_KEY"] not in result.stderr
