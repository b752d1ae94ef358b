"""The lease under which one runner runs a job."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from voicelr.core.errors import UnavailableError
from voicelr.workers.executors.executor import Board


class Lease:
    """It is `lost` once another owner holds it. While the board is away it is not: two runners do no harm."""

    def __init__(self, board: Board, job: str, owner: str, seconds: float) -> None:
        self._board, self._job, self._owner, self._seconds = board, job, owner, seconds
        self.lost = False

    def claim(self) -> bool:
        return self._board.claim(self._job, self._owner, self._seconds)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Renew it from a thread of its own, however long the job goes without a step, and release it at the end."""
        finished = threading.Event()

        def renew() -> None:
            while not (self.lost or finished.wait(self._seconds / 5)):
                with suppress(UnavailableError):
                    self.lost = not self.claim()

        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            finished.set()
            renewer.join()
            with suppress(UnavailableError):
                self._board.release(self._job, self._owner)
