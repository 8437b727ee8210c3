import shutil

import pytest

from pipeline import shipped
from pipeline.bundle import Bundle
from pipeline.errors import Fault
from pipeline.recognizer import Recognizer


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(shipped.MODELS, tmp_path / "models")


def test_altered_model_is_refused_by_name(folder):
    with (folder / "shape.onnx").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(Fault, match=r"shape\.onnx does not match its hash"):
        Bundle.load(folder)


@pytest.mark.parametrize("name", ["locator.onnx", "manifest.json"])
def test_missing_file_is_refused_by_name(folder, name):
    (folder / name).unlink()
    with pytest.raises(Fault, match=name):
        Bundle.load(folder)


def test_other_models_make_templates_stale(recognizer):
    bundle = Bundle.load(shipped.MODELS)
    assert Recognizer(bundle).model_hash == recognizer.model_hash
    bundle.put_array("mean-range.npy", bundle.array("mean-range.npy") + 1)
    assert Recognizer(bundle).model_hash != recognizer.model_hash


def test_shipped_bundle_is_small():
    assert sum(map(len, Bundle.load(shipped.MODELS).files.values())) < 15e6
