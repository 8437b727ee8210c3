"""OpenCV Zoo's SFace, read as plain layers: 27 convolutions with PRelu, then a matrix."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from pipeline.arrays import Array


@dataclass(frozen=True, kw_only=True, eq=False)
class Layer:
    kernel: Array
    bias: Array
    slope: Array  # PRelu's, for each channel
    attributes: dict[str, Any]

    @property
    def is_depthwise(self) -> bool:
        return self.attributes["group"] > 1

    def along_inputs(self, values: Array) -> Array:
        """A value for each input channel, shaped to multiply the kernel."""
        return values.reshape((-1, 1, 1, 1) if self.is_depthwise else (1, -1, 1, 1))


@dataclass(frozen=True, kw_only=True, eq=False)
class SFace:
    """It takes pixels from -1 to 1. Each BatchNormalization is folded into its neighbour."""

    layers: list[Layer]
    matrix: Array  # by embedding value, channel and position
    offset: Array

    @classmethod
    def read(cls, model: ModelProto) -> Self:
        weights = fold_constants(model)
        convolutions, norms, prelus, (dense,) = (
            [node for node in model.graph.node if node.op_type == kind]
            for kind in ("Conv", "BatchNormalization", "PRelu", "Gemm")
        )
        *lines, (gain_in, shift_in), (gain_out, shift_out) = (_as_line(node, weights) for node in norms)
        layers = [
            Layer(
                kernel=weights[convolution.input[1]] * gain[:, None, None, None],
                bias=shift,
                slope=weights[prelu.input[1]].ravel(),
                attributes=_attributes(convolution),
            )
            for convolution, (gain, shift), prelu in zip(convolutions, lines, prelus, strict=True)
        ]
        matrix = weights[dense.input[1]].reshape(len(gain_out), len(gain_in), -1)
        offset = (matrix.sum(axis=2) @ shift_in + weights[dense.input[2]]) * gain_out + shift_out
        return cls(layers=layers, matrix=matrix * np.outer(gain_out, gain_in)[..., None], offset=offset)


def fold_constants(model: ModelProto) -> dict[str, Array]:
    """Replace each node that depends on weights alone by its result. That turns the 8-bit file into a float one."""
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    opsets = {opset.domain: opset.version for opset in model.opset_import}
    nodes = []
    for node in graph.node:
        if all(name in weights for name in node.input):
            results = ReferenceEvaluator(node, opsets=opsets).run(None, {name: weights[name] for name in node.input})
            weights.update(zip(node.output, map(np.asarray, results), strict=True))
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    tensors = [numpy_helper.from_array(values, name) for name, values in weights.items() if name in used]
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, tensors))
    return weights


def _as_line(norm: NodeProto, weights: dict[str, Array]) -> tuple[Array, Array]:
    scale, bias, mean, variance = (weights[name] for name in norm.input[1:])
    gain = scale / np.sqrt(variance + _attributes(norm)["epsilon"])
    return gain, bias - mean * gain


def _attributes(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
