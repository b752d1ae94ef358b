"""Servers as child processes, on loopback."""

import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

_taken: set[int] = set()


def free_port() -> int:
    """A port below those that the system gives to outgoing connections, which could take it during a restart."""
    for port in range(20_000 + os.getpid() % 100 * 100, 32_000):
        if port not in _taken and is_free(port):
            _taken.add(port)
            return port
    raise RuntimeError("There is no free port.")


def is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 5):
        return True
    return False


def fetch(port: int, path: str) -> str:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}") as page:
        return str(page.read().decode())


class Process:
    """A server in a process group of its own, which can be killed and started again on the same port."""

    def __init__(
        self, command: Sequence[str | Path], environment: Mapping[str, str], log: Path, is_ready: Callable[[], bool]
    ) -> None:
        self._command, self._environment, self._is_ready = command, environment, is_ready
        self.log = log
        self.start()

    def start(self) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("VOICELR_", "MINIO_"))}
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(
                self._command,
                env={**inherited, **self._environment},
                cwd=Path(__file__).parents[1],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def wait_until_ready(self, seconds: float = 400) -> None:
        deadline = time.monotonic() + seconds
        while not self._is_ready():
            if self.popen.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{self.log.stem} did not start:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.05)

    def stop(self, seconds: float = 30) -> int:
        """Ask it to end, and kill it if it does not. Returns its exit status."""
        self.popen.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(seconds)
        self.kill()
        return self.popen.returncode

    def kill(self) -> None:
        if self.popen.poll() is None:
            os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()
