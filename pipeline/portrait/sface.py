"""OpenCV Zoo's SFace, rewritten to give the same output in under half the time.

onnxruntime keeps a chain of convolutions in a blocked memory layout, but has no PRelu for that layout, and so converts
there and back at each of SFace's 27 layers. It does have Relu and Add for it, and folds each
BatchNormalization by itself.
"""

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from pipeline.arrays import Array


def fold_constants(model: ModelProto) -> None:
    """Replace each node that depends on weights alone by its result. That turns the 8-bit file into a float one."""
    weights = _weights(model)
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    nodes = []
    for node in model.graph.node:
        if all(name in weights for name in node.input):
            results = ReferenceEvaluator(node, opsets=opsets).run(None, {name: weights[name] for name in node.input})
            weights.update(zip(node.output, map(np.asarray, results), strict=True))
        else:
            nodes.append(node)
    _replace(model, nodes, weights)


def speed_up(model: ModelProto) -> None:
    """Rewrite each PRelu of the float form as (1 - a) (Relu(z) + z a / (1 - a)).

    The factor 1 - a is owed to whatever comes next, and is folded into its weights.
    """
    weights = _weights(model)
    nodes: list[NodeProto] = []
    owed = None
    for node in model.graph.node:
        if node.op_type == "Conv" and owed is not None:
            kernel = weights[node.input[1]]
            depthwise = kernel.shape[1] == 1
            weights[node.input[1]] = kernel * (owed.reshape(-1, 1, 1, 1) if depthwise else owed.reshape(1, -1, 1, 1))
            owed = None
        elif node.op_type == "BatchNormalization" and owed is not None:
            weights[node.input[1]] = weights[node.input[1]] * owed
            weights[node.input[3]] = weights[node.input[3]] / owed
            owed = None
        elif node.op_type == "PRelu":
            slope = weights[node.input[1]].ravel()
            owed = 1 - slope
            z, name = node.input[0], node.output[0]
            weights[f"{name}/slope"] = (slope / owed).reshape(-1, 1, 1, 1)
            nodes += [
                helper.make_node("Relu", [z], [f"{name}/positive"]),
                # A convolution for a plain product, since onnxruntime fuses the sum into it.
                helper.make_node(
                    "Conv", [z, f"{name}/slope"], [f"{name}/linear"], group=len(slope), kernel_shape=[1, 1]
                ),
                helper.make_node("Add", [f"{name}/linear", f"{name}/positive"], [name]),
            ]
            continue
        nodes.append(node)
    _replace(model, nodes, weights)


def _weights(model: ModelProto) -> dict[str, Array]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}


def _replace(model: ModelProto, nodes: list[NodeProto], weights: dict[str, Array]) -> None:
    used = {name for node in nodes for name in node.input}
    tensors = [numpy_helper.from_array(values, name) for name, values in weights.items() if name in used]
    model.graph.CopyFrom(helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, tensors))
