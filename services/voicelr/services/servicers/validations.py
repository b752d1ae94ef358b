import grpc

from voicelr.api.v1 import validation_pb2 as pb
from voicelr.api.v1.operation_pb2 import Operation
from voicelr.api.v1.validation_pb2_grpc import ValidationServiceServicer
from voicelr.services.backend import Servicer


class Validations(Servicer, ValidationServiceServicer):
    def CreateValidation(self, request: pb.CreateValidationRequest, context: grpc.ServicerContext) -> Operation:
        return self._backend.runner.check(request) if request.validate_only else self._backend.runner.start(request)

    def GetValidation(self, request: pb.GetValidationRequest, context: grpc.ServicerContext) -> pb.Validation:
        return self._catalogue.validations.get(request.name)

    def ListValidations(
        self, request: pb.ListValidationsRequest, context: grpc.ServicerContext
    ) -> pb.ListValidationsResponse:
        validations, token = self._catalogue.validations.page(request)
        return pb.ListValidationsResponse(validations=validations, next_page_token=token)
