"""Neural embeddings beside ONNX Runtime fed by kaldi-native-fbank, on one core."""

import soundfile

from tests.benchmarks.table import best_seconds, row
from tests.conftest import SHARED
from tests.core.features.neural import Heard, native_fbank
from voicelr.core.features.embedding import Embedding, fbank

MODEL = SHARED / "models/campplus.onnx"


def main():
    import onnxruntime  # after its telemetry has been switched off

    samples, rate = soundfile.read(SHARED / "data/speech/questioned/8842-302201-1.opus", dtype="float32")
    audio_s, material = len(samples) / rate, Heard(samples, rate, MODEL)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(MODEL, options)

    def peer():
        features = native_fbank(samples)
        return session.run(None, {"feats": (features - features.mean(axis=0))[None]})

    for stage, ours, name, theirs in (
        ("80-bin filterbank", lambda: fbank(samples), "kaldi-native-fbank", lambda: native_fbank(samples)),
        ("CAM++ embedding", lambda: Embedding(model="campplus").extract(material), "onnxruntime with it", peer),
    ):
        row(stage, "times real time", audio_s / best_seconds(ours), name, audio_s / best_seconds(theirs))


if __name__ == "__main__":
    main()
