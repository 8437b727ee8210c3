"""A projection as the ONNX model that the gate runs."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from pipeline.training.lda import Projection


def to_onnx(projection: Projection) -> bytes:
    """From "features", n x d in float32, to "embedding", n x dimensions. A NaN feature is hidden, and adds nothing.

    To keep the file small it leaves out rows of zeros, and holds each other row in float16, as shares of its largest.
    """
    features, dimensions = projection.matrix.shape
    gains = np.abs(projection.matrix).max(axis=1)
    used = np.flatnonzero(gains)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["features", "used"], ["chosen"], axis=1),
            helper.make_node("Sub", ["chosen", "mean"], ["centred"]),
            helper.make_node("IsNaN", ["centred"], ["hidden"]),
            helper.make_node("Where", ["hidden", "zero", "centred"], ["known"]),
            helper.make_node("Mul", ["known", "gains"], ["scaled"]),
            helper.make_node("Cast", ["shares"], ["matrix"], to=TensorProto.FLOAT),
            helper.make_node("MatMul", ["scaled", "matrix"], ["embedding"]),
        ],
        "projection",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["n", features])],
        [helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["n", dimensions])],
        [
            numpy_helper.from_array(np.zeros(1, np.float32), "zero"),
            numpy_helper.from_array(used.astype(np.int32), "used"),
            numpy_helper.from_array(projection.mean[used].astype(np.float32), "mean"),
            numpy_helper.from_array(gains[used].astype(np.float32), "gains"),
            numpy_helper.from_array((projection.matrix[used] / gains[used, None]).astype(np.float16), "shares"),
        ],
    )
    # Fixed, because the onnx package defaults to versions newer than onnxruntime reads.
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
