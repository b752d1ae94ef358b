"""The chart's trial, run once as local processes with TLS on every connection, for all these tests."""

from contextlib import ExitStack, closing

import pytest

from tests.cluster.conftest import write_voices
from tests.deploy.chart import Pods, make_secrets, render
from voicelr.client import Client

TOKENS = {"reader": "read", "examiner": "compare", "colleague": "compare"}


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    folder = make_secrets(tmp_path_factory.mktemp("trial") / "secrets", TOKENS)
    with (folder / "callers/callers.toml").open("a") as file:
        file.write('[[caller]]\nname = "robot"\nrole = "compare"\ncommon_name = "robot.lab"\n')
    return folder


@pytest.fixture(scope="session")
def pods(secrets, tmp_path_factory):
    objects = render("trial.enabled=true", "batch.processes=1")
    with closing(Pods(tmp_path_factory.mktemp("pods"), secrets)) as pods:
        for parts in (("redis", "s3"), ("calibration", "front", "interactive"), ("batch",)):
            for process in [pods.start(part, objects) for part in parts]:
                process.wait_until_ready()
        yield pods


@pytest.fixture(scope="session")
def connect(pods, secrets):
    """Opens a client of a part, with the token of a caller or of nobody."""
    tokens = {"admin": (secrets / "admin-token").read_text(), "front": (secrets / "callers/relay-token").read_text()}

    def connect(caller, part="front", **access):
        access = {"token": tokens.get(caller, caller), "ca_file": secrets / "tls/ca.crt"} | access
        return clients.enter_context(Client(f"127.0.0.1:{pods.ports[part]['grpc']}", progress=False, **access))

    with ExitStack() as clients:
        yield connect


@pytest.fixture(scope="session")
def manifests(tmp_path_factory):
    return write_voices(tmp_path_factory.mktemp("voices"))


@pytest.fixture(scope="session")
def validation(connect, manifests):
    return connect("admin").validate(**manifests, name="lab")


@pytest.fixture(scope="session")
def pair(manifests):
    return [manifests["known"].parent / f"audio/speaker12-session{session}.wav" for session in (1, 2)]


@pytest.fixture(scope="session")
def comparison(connect, validation, pair):
    return connect("examiner").compare(*pair, "lab")
