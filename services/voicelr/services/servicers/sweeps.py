import grpc

from voicelr.api.v1 import sweep_pb2 as pb
from voicelr.api.v1.operation_pb2 import Operation
from voicelr.api.v1.sweep_pb2_grpc import SweepServiceServicer
from voicelr.services.backend import Servicer


class Sweeps(Servicer, SweepServiceServicer):
    def CreateSweep(self, request: pb.CreateSweepRequest, context: grpc.ServicerContext) -> Operation:
        return self._backend.runner.check(request) if request.validate_only else self._backend.runner.start(request)

    def GetSweep(self, request: pb.GetSweepRequest, context: grpc.ServicerContext) -> pb.Sweep:
        return self._catalogue.sweeps.get(request.name)

    def ListSweeps(self, request: pb.ListSweepsRequest, context: grpc.ServicerContext) -> pb.ListSweepsResponse:
        sweeps, token = self._catalogue.sweeps.page(request)
        return pb.ListSweepsResponse(sweeps=sweeps, next_page_token=token)
