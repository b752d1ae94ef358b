import grpc

from voicelr.api.v1 import recording_pb2 as pb
from voicelr.api.v1.recording_pb2_grpc import RecordingServiceServicer
from voicelr.core.errors import UnusableError
from voicelr.services.backend import Servicer
from voicelr.workers.messages import name_of, source_of, to_message
from voicelr.workers.records import id_of
from voicelr.workers.steps.signal import Measure


class Recordings(Servicer, RecordingServiceServicer):
    def InspectRecording(self, request: pb.InspectRecordingRequest, context: grpc.ServicerContext) -> pb.Quality:
        try:
            measured = self._backend.interactive(context).get(Measure.of(source_of(request.source)))
        except UnusableError as error:
            raise UnusableError(f"{name_of(request.source)} {error}", error.reason) from None
        return to_message(measured.measurement.quality, pb.Quality)

    def GetRecording(self, request: pb.GetRecordingRequest, context: grpc.ServicerContext) -> pb.Recording:
        recording = self._catalogue.recordings.get(request.name)
        source = pb.Source(sha256=id_of(recording.name, "recordings"))
        recording.quality.CopyFrom(self.InspectRecording(pb.InspectRecordingRequest(source=source), context))
        return recording

    def ListRecordings(
        self, request: pb.ListRecordingsRequest, context: grpc.ServicerContext
    ) -> pb.ListRecordingsResponse:
        recordings, token = self._catalogue.recordings.page(request)
        return pb.ListRecordingsResponse(recordings=recordings, next_page_token=token)
