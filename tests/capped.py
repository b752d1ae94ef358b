"""The command line in a process of its own, under caps on memory, time and the room to write."""

import faulthandler
import io
import multiprocessing
import os
import resource
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from voicelr.client.cli.main import main

GROWTH_BYTES = 1 << 30


class Ended(NamedTuple):
    """`peak_mb` is the resident memory of the whole process: the client, the server and the libraries."""

    status: int
    stdout: str
    stderr: str
    cpu_s: float
    peak_mb: float


class Capped(ProcessPoolExecutor):
    """One process for many commands, so that it starts only once."""

    def __init__(self):
        super().__init__(1, multiprocessing.get_context("spawn"))

    def run(self, home, *arguments, cpu_s=10, file_bytes=resource.RLIM_INFINITY):
        return self.submit(_run, home, arguments, cpu_s, file_bytes).result()


def _run(home, arguments, cpu_s, file_bytes):
    os.environ.update(VOICELR_HOME=str(home), VOICELR_SERVER="", VOICELR_THREADS="2")
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"  # its own allocator reserves 1 GiB, which the cap would count
    sys.argv = ["voicelr", *map(str, arguments)]
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    start, stdout, stderr = time.process_time(), io.StringIO(), io.StringIO()
    caps = {"DATA": _kilobytes("VmData") * 1024 + GROWTH_BYTES, "CPU": round(start + cpu_s), "FSIZE": file_bytes}
    for name, cap in caps.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (cap, resource.RLIM_INFINITY))
    faulthandler.dump_traceback_later(4 * cpu_s, exit=True, file=sys.__stderr__)  # a hang takes no CPU time
    try:
        with redirect_stdout(stdout), redirect_stderr(stderr):
            main()
    except SystemExit as stop:
        peak_kb = _kilobytes("VmHWM")
        return Ended(stop.code, stdout.getvalue(), stderr.getvalue(), time.process_time() - start, peak_kb / 1024)
    finally:
        faulthandler.cancel_dump_traceback_later()


def _kilobytes(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])
