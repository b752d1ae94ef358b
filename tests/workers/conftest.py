import shutil

import pytest

from tests.capped import Capped
from voicelr.client import Client


@pytest.fixture(scope="session")
def validated(corpus, recipe, voice, tmp_path_factory):
    """A store with the system `lab` and one comparison, and those two."""
    home = tmp_path_factory.mktemp("validated")
    with Client(home=home) as client:
        validation = client.validate(**corpus, system=recipe, name="lab")
        return home, validation, client.compare(voice(50), voice(50, 2), "lab")


@pytest.fixture
def store(validated, tmp_path):
    """A copy of that store, to spoil."""
    return shutil.copytree(validated[0], tmp_path / "store")


@pytest.fixture
def own(store):
    with Client(home=store) as client:
        yield client


@pytest.fixture(scope="session")
def capped(validated, voice, tmp_path_factory):
    """Its first command, which may have to compile, is given longer."""
    home = shutil.copytree(validated[0], tmp_path_factory.mktemp("capped") / "store")
    with Capped() as process:
        assert process.run(home, "compare", voice(63), voice(63, 2), "--system=lab", cpu_s=120).status == 0
        yield process
