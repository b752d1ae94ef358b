"""A whole cluster on loopback, for `make cluster`, the tests and the benchmark."""

import secrets
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import urllib3
from minio import Minio
from minio.error import MinioException

from tools.processes import Process, free_port, is_free, listens
from tools.servers import program

VOICELR = [str(Path(sys.executable).with_name("voicelr"))]
VOICELR_WORKER = [*VOICELR, "worker"]


class Cluster:
    """Redis and MinIO, to which voicelr's own processes are added. Data and logs lie in one private folder."""

    def __init__(self, folder: Path, **settings: str) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self.processes: dict[str, Process] = {}
        self.metrics_ports: dict[str, int] = {}
        self._redis_port, self._minio_port, self._secret = free_port(), free_port(), secrets.token_hex(16)
        self.environment = {
            "VOICELR_REDIS_URL": f"redis://:{self._secret}@127.0.0.1:{self._redis_port}",
            "VOICELR_S3_URL": f"http://127.0.0.1:{self._minio_port}",
            "VOICELR_S3_ACCESS_KEY": "voicelr",
            "VOICELR_S3_SECRET_KEY": self._secret,
            "VOICELR_CALIBRATION_SERVER": f"127.0.0.1:{free_port()}",
            **_variables(settings),
        }

    def __enter__(self) -> Self:
        try:
            self._start_redis()
            self._start_minio()
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.kill()

    def add(self, name: str, command: Sequence[str], **settings: str) -> Process:
        """Start one of voicelr's processes. It is ready once it shows its metrics."""
        port = self.metrics_ports[name] = free_port()
        environment = {**self.environment, **_variables(settings), "VOICELR_METRICS_LISTEN": f"127.0.0.1:{port}"}
        environment["TMPDIR"] = str(self.folder)  # a killed process cannot clear up after itself
        log = self.folder / f"{name}.log"
        self.processes[name] = Process(command, environment, log, lambda: listens(port))
        return self.processes[name]

    def add_voicelr(self, address: str, workers: Sequence[str] = VOICELR_WORKER) -> None:
        """The calibration service, a worker for each lane, and a front."""
        self.add("calibration", [*VOICELR, "serve", "calibration"])
        self.add("front", [*VOICELR, "serve"], listen=address)
        # One after the other, so that kernels which are not in the cache yet are compiled once.
        for lane in ("interactive", "batch"):
            self.add(lane, [*workers, lane]).wait_until_ready()
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        for process in self.processes.values():
            process.wait_until_ready()

    def _start_redis(self) -> None:
        configuration = self.folder / "redis.conf"
        configuration.write_text(f'bind 127.0.0.1\nport {self._redis_port}\nrequirepass {self._secret}\nsave ""\n')
        command = [program("redis-server"), configuration, "--dir", self.folder]
        self.processes["redis"] = Process(command, {}, self.folder / "redis.log", lambda: listens(self._redis_port))

    def _start_minio(self) -> None:
        command = minio_command(self.folder, self._minio_port)
        environment = minio_environment("voicelr", self._secret)
        self.processes["minio"] = Process(command, environment, self.folder / "minio.log", self._has_bucket)

    def _has_bucket(self) -> bool:
        return has_bucket(
            Minio(
                endpoint=f"127.0.0.1:{self._minio_port}",
                access_key="voicelr",
                secret_key=self._secret,
                region="us-east-1",
                secure=False,
                http_client=urllib3.PoolManager(retries=False, timeout=2),
            )
        )


def minio_command(folder: Path, port: int) -> list[str | Path]:
    options: list[str | Path] = ["--quiet", "--address", f"127.0.0.1:{port}", "--certs-dir", folder / "certs"]
    return [program("minio"), "server", *options, folder / "minio"]


def minio_environment(user: str, password: str) -> dict[str, str]:
    return {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}


def has_bucket(client: Minio) -> bool:
    """Whether MinIO is up and has the default bucket, which is made if need be."""
    with suppress(MinioException, urllib3.exceptions.HTTPError):
        if not client.bucket_exists(bucket_name="voicelr"):
            client.make_bucket(bucket_name="voicelr")
        return True
    return False


def main(folder: str = ".cluster", address: str = "127.0.0.1:50051") -> None:
    """Run in the foreground until Ctrl-C, or until a part ends. The store is kept in `folder` from run to run."""
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, signal.default_int_handler)
    if not is_free(int(address.rpartition(":")[2])):
        sys.exit(f"{address} is in use. Is a cluster running already?")
    print("Starting. The first time, this installs the servers and compiles the kernels.", flush=True)
    with suppress(KeyboardInterrupt), Cluster(Path(folder).absolute(), import_prefixes="intake/") as cluster:
        try:
            cluster.add_voicelr(address)
            Path(folder, "env").write_text("".join(f"export {n}={v}\n" for n, v in cluster.environment.items()))
            for name, port in cluster.metrics_ports.items():
                print(f"{name:12} metrics at http://127.0.0.1:{port}/metrics, log in {folder}/{name}.log")
            print(f"Ready. Use it with: export VOICELR_SERVER={address}\nCtrl-C stops it.", flush=True)
            while not (ended := [name for name, each in cluster.processes.items() if each.popen.poll() is not None]):
                time.sleep(0.5)
            sys.exit(f"{ended[0]} has ended. See {folder}/{ended[0]}.log.")
        finally:
            for process in reversed(cluster.processes.values()):
                process.stop(10)


def _variables(settings: dict[str, str]) -> dict[str, str]:
    return {f"VOICELR_{name.upper()}": value for name, value in settings.items()}


if __name__ == "__main__":
    main(*sys.argv[1:])
