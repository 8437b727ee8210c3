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


@pytest.mark.parametrize("name", ["eigenfaces.lda.onnx", "distances.lda.onnx", "calibration.json", "limits.yaml"])
def test_file_that_leaves_no_trace_in_the_gates_templates_does_not_make_them_stale(recognizer, name):
    bundle = Bundle.load(shipped.MODELS)
    bundle.files[name] += b"\n"
    assert Recognizer(bundle).model_hash == recognizer.model_hash


def test_templates_of_a_papers_method_depend_on_its_own_models_alone():
    bundle = Bundle.load(shipped.MODELS)
    before = Recognizer(bundle, method="gabor-fusion").model_hash
    bundle.files["shape.onnx"] = b""
    assert Recognizer(bundle, method="gabor-fusion").model_hash == before
    bundle.files["distances.lda.onnx"] = bundle["path-curvature.lda.onnx"]
    assert Recognizer(bundle, method="gabor-fusion").model_hash != before


def test_bundle_that_was_trained_without_limits_takes_the_shipped_ones(recognizer):
    bundle = Bundle.load(shipped.MODELS)
    del bundle.files["limits.yaml"]
    assert Recognizer(bundle).limits == recognizer.limits


def test_shipped_priors_were_measured_with_the_shipped_models():
    """After training again, measure them anew with tests/benchmarks/margins.py."""
    bundle = Bundle.load(shipped.MODELS)
    assert bundle.hashes["calibration.json"].startswith(bundle.limits.matching.measured_with)
