"""The audit log: one small object for each deed, which nothing changes or deletes."""

import secrets
import time
from contextvars import ContextVar

from voicelr.api.v1.audit_pb2 import AuditEntry, ListAuditEntriesRequest
from voicelr.workers import logs
from voicelr.workers.records import countdown, page_of, read_message, write_message
from voicelr.workers.workspace import Workspace

caller: ContextVar[str] = ContextVar("caller", default="")
"""Who made the call that this thread serves, or started the job that it runs."""


class Audit:
    """Note a deed before doing it, and a result before giving it out, so that neither happens unrecorded."""

    def __init__(self, workspace: Workspace) -> None:
        self._store = workspace.store.bare

    def note(self, action: str, *subjects: str) -> None:
        job, now = logs.job_id.get(), time.time_ns()
        entry = AuditEntry(
            caller=caller.get(),
            action=action,
            subjects=subjects,
            operation=job and f"operations/{job}",
            request_id=logs.request_id.get(),
        )
        entry.create_time.FromNanoseconds(now)
        digits = countdown(now)  # the first five make a folder of about a day
        write_message(self._store, f"audit/{digits[:5]}/{digits[5:]}-{secrets.token_hex(8)}", entry)

    def page(self, request: ListAuditEntriesRequest) -> tuple[list[AuditEntry], str]:
        return page_of(
            self._store, "audit/", request, AuditEntry, lambda key: read_message(self._store, key, AuditEntry)
        )
