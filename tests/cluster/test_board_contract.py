"""What every board promises, in memory and on Redis."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cluster.waiting import until
from voicelr.services.cluster.parts import broker_of
from voicelr.workers.executors.local import LocalBoard
from voicelr.workers.executors.redis_board import RedisBoard


@pytest.fixture(params=["local", "redis"])
def board(request):
    return LocalBoard() if request.param == "local" else RedisBoard(broker_of(request.getfixturevalue("settings")))


@pytest.fixture
def job():
    return uuid.uuid4().hex


def test_one_of_many_claimants_gets_the_lease(board, job):
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda owner: board.claim(job, owner, 60), "abcdefgh")) == 1


def test_only_the_holder_renews_or_releases(board, job):
    assert board.claim(job, "a", 60)
    board.release(job, "b")
    assert not board.claim(job, "b", 60)
    assert board.claim(job, "a", 60)
    board.release(job, "a")
    assert board.claim(job, "b", 60)


def test_lease_lapses_as_last_renewed(board, job):
    assert board.claim(job, "a", 600)
    assert board.claim(job, "a", 0.05)
    until(lambda: board.claim(job, "b", 60))
    assert not board.claim(job, "a", 60)


def test_progress_is_what_was_last_posted(board, job):
    assert board.progress(job) == b""
    board.post(job, b"first")
    board.post(job, b"\x00\xff")
    assert board.progress(job) == b"\x00\xff"
