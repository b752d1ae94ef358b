from collections.abc import Iterator

import grpc

from voicelr.api.v1 import batch_pb2 as pb
from voicelr.api.v1.batch_pb2_grpc import BatchServiceServicer
from voicelr.api.v1.operation_pb2 import Operation
from voicelr.core.errors import InvalidError, LostError, NotFoundError
from voicelr.services.backend import Servicer
from voicelr.workers.steps.batch import Block


class Batches(Servicer, BatchServiceServicer):
    def CreateBatch(self, request: pb.CreateBatchRequest, context: grpc.ServicerContext) -> Operation:
        return self._backend.runner.check(request) if request.validate_only else self._backend.runner.start(request)

    def GetBatch(self, request: pb.GetBatchRequest, context: grpc.ServicerContext) -> pb.Batch:
        return self._catalogue.batches.get(request.name)

    def StreamBatchRows(
        self, request: pb.StreamBatchRowsRequest, context: grpc.ServicerContext
    ) -> Iterator[pb.BatchRows]:
        if request.start_block < 0:
            raise InvalidError("start_block cannot be negative.")
        batch = self._catalogue.batches.get(request.name)
        self._catalogue.audit.note("download", batch.name)
        for key in self._workspace.load(batch.content, list[str])[request.start_block :]:
            try:
                rows = self._workspace.read(key, Block)
            except LostError:
                raise NotFoundError(
                    "This batch's rows are no longer cached. Run it again.", "ROWS_NOT_CACHED"
                ) from None
            yield pb.BatchRows(texts=rows.texts, **{name: values.tolist() for name, values in rows.columns.items()})
