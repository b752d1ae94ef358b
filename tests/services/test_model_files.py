"""An uploaded ONNX model can say that its weights lie in another file. No such file of the server's is read."""

import numpy as np
import pytest

from voicelr.core.errors import InvalidError
from voicelr.core.features.network import Network

WEIGHTS = np.arange(80, dtype=np.float32)


def message(*fields):
    """Protobuf's wire format, from pairs of a field's number and its value."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    parts = []
    for number, value in zip(fields[::2], fields[1::2], strict=True):
        whole = isinstance(value, int)
        parts += [varint(number << 3), varint(value)] if whole else [varint(number << 3 | 2), varint(len(value)), value]
    return b"".join(parts)


def model(*storage):
    """y = x + w, where `storage` are the fields of TensorProto that hold w."""
    shape = message(1, message(1, 1), 1, message(2, b"frames"), 1, message(1, 80))
    x, y = (message(1, name, 2, message(1, message(1, 1, 2, shape))) for name in (b"x", b"y"))
    weights, node = message(1, 80, 2, 1, 8, b"w", *storage), message(1, b"x", 1, b"w", 2, b"y", 4, b"Add")
    return message(1, 8, 8, message(2, 13), 7, message(1, node, 2, b"graph", 5, weights, 11, x, 12, y))


def test_model_with_its_weights_inside_runs():
    assert (Network(model(9, WEIGHTS.tobytes())).embed(np.zeros((1, 80), np.float32)) == WEIGHTS).all()


@pytest.mark.parametrize("location", ["weights", "../weights", "{folder}/weights", "{rootless}/weights"])
def test_model_that_names_a_file_is_refused(location, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for path in ("weights", "../weights"):
        WEIGHTS.tofile(path)
    named = location.format(folder=tmp_path, rootless=str(tmp_path)[1:]).encode()
    with pytest.raises(InvalidError, match="cannot load the model"):
        Network(model(13, message(1, b"location", 2, named), 14, 1))
