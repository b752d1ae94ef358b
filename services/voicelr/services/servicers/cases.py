import grpc

from voicelr.api.v1.case_pb2 import CreateCaseRequest
from voicelr.api.v1.case_pb2_grpc import CaseServiceServicer
from voicelr.api.v1.operation_pb2 import Operation
from voicelr.services.access.roles import require
from voicelr.services.backend import Servicer


class Cases(Servicer, CaseServiceServicer):
    def CreateCase(self, request: CreateCaseRequest, context: grpc.ServicerContext) -> Operation:
        if request.alias:
            require("administer", "Keeping a case's system under a name")
        return self._backend.runner.check(request) if request.validate_only else self._backend.runner.start(request)
