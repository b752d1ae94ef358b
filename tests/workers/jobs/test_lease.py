from tests.cluster.waiting import until
from voicelr.core.errors import UnavailableError
from voicelr.workers.executors.local import LocalBoard
from voicelr.workers.jobs.lease import Lease


def test_lease_is_renewed_while_the_job_is_silent_and_released_at_the_end():
    claims = []

    class Board(LocalBoard):
        def claim(self, job, owner, seconds):
            claims.append(owner)
            return super().claim(job, owner, 600)

    board = Board()
    with Lease(board, "job", "a", 0.05).kept():
        until(lambda: len(claims) > 2)
        assert not board.claim("job", "b", 1)
    assert board.claim("job", "b", 1)


def test_lease_is_lost_to_another_owner_but_not_to_an_outage():
    class Board(LocalBoard):
        outages = 3

        def claim(self, job, owner, seconds):
            if self.outages:
                self.outages -= 1
                assert not lease.lost
                raise UnavailableError("Away.")
            return False

    board = Board()
    lease = Lease(board, "job", "a", 0.05)
    with lease.kept():
        until(lambda: lease.lost)
    assert not board.outages
