import grpc

from voicelr.api.v1 import operation_pb2 as pb
from voicelr.api.v1.operation_pb2_grpc import OperationServiceServicer
from voicelr.services.access.roles import current, require
from voicelr.services.backend import Servicer

_LONGEST_WAIT_S = 60


class Operations(Servicer, OperationServiceServicer):
    def GetOperation(self, request: pb.GetOperationRequest, context: grpc.ServicerContext) -> pb.Operation:
        runner = self._backend.runner
        return runner.complete(runner.records.get(request.name))

    def ListOperations(
        self, request: pb.ListOperationsRequest, context: grpc.ServicerContext
    ) -> pb.ListOperationsResponse:
        operations, token = self._backend.runner.records.page(request, self._backend.runner.complete)
        for operation in operations:
            operation.ClearField("response")
        return pb.ListOperationsResponse(operations=operations, next_page_token=token)

    def WaitOperation(self, request: pb.WaitOperationRequest, context: grpc.ServicerContext) -> pb.Operation:
        seconds = request.timeout.ToNanoseconds() / 1e9 if request.HasField("timeout") else _LONGEST_WAIT_S
        return self._backend.runner.wait(request.name, min(seconds, _LONGEST_WAIT_S), context.is_active)

    def CancelOperation(self, request: pb.CancelOperationRequest, context: grpc.ServicerContext) -> pb.Operation:
        if self._backend.runner.records.get(request.name).creator != current.get().name:
            require("administer", "Cancelling another caller's job")
        return self._backend.runner.cancel(request.name)
