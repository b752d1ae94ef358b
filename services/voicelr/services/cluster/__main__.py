"""Starts one process of the cluster, for `voicelr serve` and `voicelr worker`.

BLAS and prometheus_client read the environment when they are imported, so nothing imports them until it is set.
"""

import logging
import os
import sys
import tempfile

from voicelr.core.errors import VoicelrError, unknown
from voicelr.services.cluster.settings import ClusterSettings, read_settings
from voicelr.workers.logs import log_to_stderr


def main(role: str) -> None:
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    try:
        settings = read_settings(os.environ)
        log_to_stderr(settings.log_level)
        logging.getLogger("urllib3").setLevel(logging.ERROR)  # its warnings quote keys, which can hold a case's name
        if role in ("interactive", "batch"):
            with tempfile.TemporaryDirectory(prefix="voicelr-metrics-") as folder:
                os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
                _run(role, settings)
        else:
            _run(role, settings)
    except VoicelrError as error:
        sys.exit(str(error))


def _run(role: str, settings: ClusterSettings) -> None:
    from voicelr.services.cluster.parts import broker_of, store_of

    store_of(settings).check()
    broker_of(settings).check()
    match role:
        case "front":
            from voicelr.services.cluster.front import run_front

            run_front(settings)
        case "calibration":
            from voicelr.services.cluster.calibration import run_calibration_service

            run_calibration_service(settings)
        case "interactive" | "batch":
            from voicelr.services.cluster.worker import run_worker

            run_worker(settings, role)
        case _:
            raise unknown("role", role, ["front", "calibration", "interactive", "batch"])


if __name__ == "__main__":
    main(sys.argv[1])
