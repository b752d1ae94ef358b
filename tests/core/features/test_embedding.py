import sys

import numpy as np
import pytest
import soundfile
import soxr

from tests.core.features.neural import Heard, native_fbank
from voicelr.core.errors import InvalidError
from voicelr.core.features.embedding import Embedding, fbank
from voicelr.core.features.network import Network
from voicelr.core.models.plda import unit_length


@pytest.fixture(scope="module")
def model(shared):
    return shared / "models/campplus.onnx"


@pytest.fixture(scope="module")
def samples(shared):
    return soundfile.read(shared / "data/formats/reference.wav", dtype="float32")[0]


def embed(samples, rate, model, **settings):
    return unit_length(Embedding(model="campplus", **settings).extract(Heard(samples, rate, model)))


@pytest.mark.parametrize("taper", ["povey", "hamming"])
def test_the_filterbank_is_that_of_kaldi_native_fbank(samples, taper):
    np.testing.assert_allclose(fbank(samples, taper), native_fbank(samples, taper), atol=1e-2)


def test_an_embedding_is_what_the_network_gives_for_the_reference_features(samples, model):
    expected = unit_length(Network(model.read_bytes()).embed(native_fbank(samples)))
    (found,) = embed(samples, 16000, model)
    assert found @ expected > 0.97


def test_a_call_is_nearer_its_own_speaker_than_another(shared, samples, model):
    other = soundfile.read(shared / "data/formats/stereo_two_speakers.wav", dtype="float32")[0][:, 1].copy()
    halves = [soxr.resample(half, 16000, 8000) for half in (samples[:96000], samples[96000:], other[:96000])]
    first, same, different = (embed(half, 8000, model)[0] for half in halves)
    assert first @ same > first @ different + 0.3


def test_a_recording_goes_in_windows_without_its_digital_silence(samples, model):
    whole = embed(samples, 16000, model, window_s=4.0)
    padded = embed(np.concatenate([samples, np.zeros(30 * 16000, "f4")]), 16000, model, window_s=4.0)
    assert whole.shape == padded.shape == (3, 192)
    assert (whole * padded).sum(axis=1).min() > 0.95


def test_a_file_that_is_no_model_is_refused():
    with pytest.raises(InvalidError, match="cannot load the model"):
        Network(b"not a model")


def test_the_input_may_have_any_name(samples, model):
    """WeSpeaker and 3D-Speaker name it differently. A name of the same length keeps the file valid."""
    content, features = model.read_bytes(), fbank(samples[:32000])
    assert b"\x05feats" in content
    renamed = Network(content.replace(b"\x05feats", b"\x05input"))
    assert np.array_equal(renamed.embed(features), Network(content).embed(features))


def test_a_provider_that_is_not_installed_is_refused_with_those_that_are(model, monkeypatch):
    monkeypatch.setenv("VOICELR_ONNX_PROVIDER", "NoSuchExecutionProvider")
    with pytest.raises(InvalidError, match=r"NoSuchExecutionProvider.*CPUExecutionProvider"):
        Network(model.read_bytes())


def test_a_missing_runtime_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InvalidError, match=r"voicelr\[neural\]"):
        Network(b"")
