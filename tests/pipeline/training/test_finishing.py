import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from pipeline.inference import Network
from pipeline.training.finishing import in_bytes

RNG = np.random.default_rng(0)
PLANES = RNG.uniform(0, 255, (20, 2, 6, 6))


@pytest.fixture(scope="module")
def network():
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17]>
        toy (float[1, 2, 6, 6] planes) => (float[1, 64] answer)
        { maps = Conv (planes, kernel) answer = Flatten (maps) }"""
    )
    model.graph.initializer.append(numpy_helper.from_array(RNG.normal(size=(4, 2, 3, 3)).astype(np.float32), "kernel"))
    return model.SerializeToString()


def test_network_in_bytes_gives_nearly_the_same_answer(network, caplog):
    exact, rounded = (Network(each)(PLANES[0]) for each in (network, in_bytes(network, PLANES)))
    assert 0 < np.abs(rounded - exact).max() < 0.03 * np.ptp(exact)
    assert caplog.text == ""
