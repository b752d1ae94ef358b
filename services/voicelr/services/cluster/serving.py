"""A gRPC server's life in a cluster: listen, look for dropped jobs, and drain."""

import ipaddress
import logging
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from grpc_health.v1.health import HealthServicer
from grpc_health.v1.health_pb2 import HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from grpc_reflection.v1alpha import reflection
from prometheus_client import REGISTRY

from voicelr.core.errors import InvalidError, RefusedError, UnavailableError
from voicelr.services.backend import Backend
from voicelr.services.cluster.calls import observed
from voicelr.services.cluster.parts import broker_of, show_metrics, workspace_of
from voicelr.services.cluster.settings import ClusterSettings
from voicelr.services.errors import Around
from voicelr.services.server import new_server
from voicelr.workers.executors.cluster import CeleryExecutor
from voicelr.workers.executors.redis_board import RedisBoard

_SCAN_S, _DRAIN_S = 2, 20
_log = logging.getLogger(__name__)


class Serving:
    """Add servicers to `server`, and then call `run`."""

    def __init__(self, settings: ClusterSettings, default_address: str) -> None:
        self._settings, self._address = settings, settings.listen or default_address
        _require_loopback(self._address)
        self.broker = broker_of(settings)
        self.backend = Backend(
            workspace_of(settings),
            CeleryExecutor(self.broker, settings.lapse_s),
            RedisBoard(self.broker),
            patient=True,
            lease_s=settings.lapse_s,
            import_prefixes=tuple(filter(None, settings.import_prefixes.split(","))),
        )
        self.server = new_server([Around(observed)])

    def run(self, services: Sequence[str]) -> None:
        """Until SIGTERM or SIGINT. Then calls in progress may finish, and running jobs are left for another server."""
        health = HealthServicer()
        add_HealthServicer_to_server(health, self.server)
        reflection.enable_server_reflection([*services, "grpc.health.v1.Health", reflection.SERVICE_NAME], self.server)
        for service in services:
            health.set(service, HealthCheckResponse.SERVING)
        self._listen()
        stops: list[int] = []
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda number, _: stops.append(number))
        self.server.start()
        try:
            show_metrics(self._settings, REGISTRY)
            _log.info("Listening on %s.", self._address)
            scan = 0.0
            while not stops:
                if time.monotonic() > scan:
                    with suppress(UnavailableError):
                        self.backend.runner.adopt_lapsed()
                    scan = time.monotonic() + _SCAN_S
                time.sleep(0.1)
        finally:
            _log.info("Draining.")
            health.enter_graceful_shutdown()
            drained = self.server.stop(_DRAIN_S)
            self.backend.runner.close()
            drained.wait()

    def _listen(self) -> None:
        try:
            self.server.add_insecure_port(self._address)
        except RuntimeError:
            raise InvalidError(f"{self._address} cannot be listened on. Is another server there?") from None


def _require_loopback(address: str) -> None:
    host = address.rpartition(":")[0].strip("[]")
    with suppress(ValueError):
        if host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return
    raise RefusedError(f"{address} is not a loopback address, and calls are neither encrypted nor authenticated.")
