"""The gRPC server, which is the same embedded and in a cluster."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import grpc

from voicelr.api.v1 import (
    batch_pb2_grpc,
    calibration_pb2_grpc,
    comparison_pb2_grpc,
    corpus_pb2_grpc,
    file_pb2_grpc,
    operation_pb2_grpc,
    recording_pb2_grpc,
    system_pb2_grpc,
    validation_pb2_grpc,
)
from voicelr.services.backend import Backend
from voicelr.services.errors import Around, statuses
from voicelr.services.servicers.batches import Batches
from voicelr.services.servicers.comparisons import Comparisons
from voicelr.services.servicers.corpora import Corpora
from voicelr.services.servicers.files import Files
from voicelr.services.servicers.operations import Operations
from voicelr.services.servicers.recordings import Recordings
from voicelr.services.servicers.systems import Systems
from voicelr.services.servicers.validations import Validations

LARGEST_REQUEST_BYTES = 512 << 20
_THREADS = 128


def new_server(interceptors: Sequence[grpc.ServerInterceptor] = ()) -> grpc.Server:
    # With so_reuseport, a second server would bind the same port silently.
    options = [("grpc.max_receive_message_length", LARGEST_REQUEST_BYTES), ("grpc.so_reuseport", 0)]
    return grpc.server(
        ThreadPoolExecutor(_THREADS, "call"), interceptors=[*interceptors, Around(statuses)], options=options
    )


def add_front(
    server: grpc.Server, backend: Backend, calibrations: calibration_pb2_grpc.CalibrationServiceServicer
) -> None:
    """`calibrations` is the calibration service itself, or what forwards to it."""
    batch_pb2_grpc.add_BatchServiceServicer_to_server(Batches(backend), server)
    calibration_pb2_grpc.add_CalibrationServiceServicer_to_server(calibrations, server)
    comparison_pb2_grpc.add_ComparisonServiceServicer_to_server(Comparisons(backend), server)
    corpus_pb2_grpc.add_CorpusServiceServicer_to_server(Corpora(backend), server)
    file_pb2_grpc.add_FileServiceServicer_to_server(Files(backend), server)
    operation_pb2_grpc.add_OperationServiceServicer_to_server(Operations(backend), server)
    recording_pb2_grpc.add_RecordingServiceServicer_to_server(Recordings(backend), server)
    system_pb2_grpc.add_SystemServiceServicer_to_server(Systems(backend), server)
    validation_pb2_grpc.add_ValidationServiceServicer_to_server(Validations(backend), server)
