"""A whole cluster on loopback, for `make cluster`, the tests and the benchmark."""

import secrets
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import urllib3
from minio import Minio
from minio.error import MinioException

from tools.processes import Process, free_port, listens
from tools.servers import program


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
        """Start `python COMMAND`. It is ready once it shows its metrics."""
        port = self.metrics_ports[name] = free_port()
        environment = {**self.environment, **_variables(settings), "VOICELR_METRICS_LISTEN": f"127.0.0.1:{port}"}
        log = self.folder / f"{name}.log"
        self.processes[name] = Process([sys.executable, *command], environment, log, lambda: listens(port))
        return self.processes[name]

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


def _variables(settings: dict[str, str]) -> dict[str, str]:
    return {f"VOICELR_{name.upper()}": value for name, value in settings.items()}
