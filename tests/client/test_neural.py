import os

import huggingface_hub
import pytest

from voicelr.client.neural import resolve_model
from voicelr.core.errors import InvalidError, NotFoundError
from voicelr.core.features.network import Network


def test_a_model_is_a_file_or_the_only_one_in_a_folder(tmp_path):
    with pytest.raises(NotFoundError, match="holds no"):
        resolve_model(tmp_path)
    (tmp_path / "onnx").mkdir()
    (model := tmp_path / "onnx/resnet.onnx").touch()
    assert resolve_model(tmp_path) == resolve_model(str(model)) == model
    (tmp_path / "other.onnx").touch()
    with pytest.raises(InvalidError, match=r"Choose one: .*resnet.onnx, .*other.onnx"):
        resolve_model(tmp_path)


@pytest.mark.parametrize("text", ["models/mistyped", "gone/model.onnx", "/no/such/folder", "model"])
def test_a_mistyped_path_is_never_sent_to_the_hub(text, tmp_path, monkeypatch):
    (tmp_path / "models").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: pytest.fail("the hub was asked"))
    with pytest.raises(NotFoundError, match="no model file or folder"):
        resolve_model(text)


def test_a_hub_id_is_downloaded_and_a_model_of_another_kind_is_refused():
    """The smallest public ONNX file to hand is a text model."""
    try:
        path = resolve_model("Xenova/all-MiniLM-L6-v2:onnx/model_quantized.onnx")
    except NotFoundError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))
    with pytest.raises(InvalidError, match="not a speaker model"):
        Network(path.read_bytes())
