"""The id, the log line and the metrics of every call."""

import logging
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from prometheus_client import Counter, Histogram

from voicelr.workers import logs

REQUEST_ID = "x-request-id"

_REQUESTS = Counter("voicelr_requests", "Calls that have ended.", ["method", "code"])
_SECONDS = Histogram(
    "voicelr_request_seconds",
    "Time taken to answer a call.",
    ["method"],
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
)
_POLLS = ("Check", "GetOperation", "WaitOperation")
_log = logging.getLogger(__name__)


@contextmanager
def observed(path: str, context: Any) -> Iterator[None]:
    """A caller's own id is used if it looks like one: other text could be a name. The answer carries the id back."""
    offered = dict(context.invocation_metadata()).get(REQUEST_ID, "")
    request_id = offered if re.fullmatch("[0-9a-fA-F-]{16,64}", offered) else uuid.uuid4().hex
    logs.request_id.set(request_id)
    method, start = path.rpartition("/")[2], time.perf_counter()
    try:
        yield
    finally:
        seconds = time.perf_counter() - start
        context.set_trailing_metadata((*(context.trailing_metadata() or ()), (REQUEST_ID, request_id)))
        code = context.code() or (grpc.StatusCode.OK if context.is_active() else grpc.StatusCode.CANCELLED)
        _REQUESTS.labels(method, code.name).inc()
        _SECONDS.labels(method).observe(seconds)
        level = logging.DEBUG if method in _POLLS and code is grpc.StatusCode.OK else logging.INFO
        _log.log(level, "%s: %s in %.1f ms.", method, code.name, 1000 * seconds)
