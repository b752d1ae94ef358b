import pytest

from tools.cluster import Cluster
from voicelr.services.cluster.settings import read_settings

TEST_WORKER = ["-m", "tests.cluster.worker"]


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), batch_nice="0", lapse_s="3", import_prefixes="intake/") as cluster:
        yield cluster


@pytest.fixture(scope="session")
def settings(servers):
    return read_settings(servers.environment)


@pytest.fixture(scope="session")
def workers(servers):
    """One process for each lane. A test that kills a part starts it again."""
    for lane in ("batch", "interactive"):
        servers.add(lane, [*TEST_WORKER, lane]).wait_until_ready()
    return servers


@pytest.fixture
def notes(tmp_path):
    """The folder for a test's steps. Whatever is still held at the end is let go."""
    yield str(tmp_path)
    (tmp_path / "released").touch()
