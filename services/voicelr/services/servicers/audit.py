import grpc

from voicelr.api.v1 import audit_pb2 as pb
from voicelr.api.v1.audit_pb2_grpc import AuditServiceServicer
from voicelr.services.backend import Servicer


class AuditLog(Servicer, AuditServiceServicer):
    def ListAuditEntries(
        self, request: pb.ListAuditEntriesRequest, context: grpc.ServicerContext
    ) -> pb.ListAuditEntriesResponse:
        entries, token = self._catalogue.audit.page(request)
        return pb.ListAuditEntriesResponse(entries=entries, next_page_token=token)
