import grpc

from voicelr.api.v1 import report_pb2 as pb
from voicelr.api.v1.report_pb2_grpc import ReportServiceServicer
from voicelr.services.backend import Servicer
from voicelr.workers.jobs.case_report import write_report
from voicelr.workers.jobs.export import export


class Reports(Servicer, ReportServiceServicer):
    def RenderReport(self, request: pb.RenderReportRequest, context: grpc.ServicerContext) -> pb.RenderReportResponse:
        return pb.RenderReportResponse(sha256=write_report(self._backend.interactive(context), request))

    def ExportComparison(
        self, request: pb.ExportComparisonRequest, context: grpc.ServicerContext
    ) -> pb.ExportComparisonResponse:
        sha256 = export(self._backend.interactive(context), request)
        action = "export-with-population" if request.with_population else "export"
        self._catalogue.audit.note(action, self._catalogue.comparisons.get(request.name).name, f"files/{sha256}")
        return pb.ExportComparisonResponse(sha256=sha256)
