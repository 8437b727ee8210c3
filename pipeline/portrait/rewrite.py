"""SFace as a graph that onnxruntime runs in a fifth of the time.

onnxruntime keeps a chain of convolutions in a memory layout of its own, but has no PRelu for it, and so converts there
and back at every layer. Here PRelu is made of operators that it does have, and all but the first layers are in 8 bits.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from pipeline.arrays import Array
from pipeline.inference import open_session
from pipeline.portrait.alignment import SIDE_PX
from pipeline.portrait.sface import Layer, SFace

# These have slopes above 1, for which PRelu is not Max(z, a z).
_FLOAT_LAYERS = 2
# With all 8 bits in the weights, sums over channels overflow on x86 processors that lack VNNI.
_LARGEST_WEIGHT = 63
# Real faces reach further than the examples do. 1.25 to 1.5 kept the embedding closest.
_HEADROOM = 1.35
_ONE, _ZERO, _MIDDLE = np.float32(1), np.int8(0), np.uint8(128)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self._weights: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Array | np.generic, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"value{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def model(self, outputs: list[str]) -> ModelProto:
        entry = helper.make_tensor_value_info("face", TensorProto.FLOAT, [1, 3, SIDE_PX, SIDE_PX])
        exits = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "sface", [entry], exits, self._weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)

    def _constant(self, values: Array | np.generic) -> str:
        self._weights.append(numpy_helper.from_array(np.asarray(values), f"weight{len(self._weights)}"))
        return self._weights[-1].name


@dataclass(frozen=True, eq=False)
class _Output:
    """A layer's, for each channel."""

    step: Array  # what one count of a byte stands for
    mean: Array  # in counts


def rewritten(sface: SFace, faces: Array) -> ModelProto:
    """It takes pixels from -1 to 1. `faces` are examples of such input, and give each channel's range."""
    outputs = _measure(sface, faces)[_FLOAT_LAYERS - 1 :]
    graph = _Graph()
    value, units = _float_layers(graph, sface.layers[:_FLOAT_LAYERS])
    value = graph.add("Conv", value, _per_channel(units / outputs[0].step), group=len(units))
    value = graph.add("QuantizeLinear", value, _ONE, _MIDDLE)
    for layer, (before, after) in zip(sface.layers[_FLOAT_LAYERS:], pairwise(outputs), strict=True):
        value = _byte_layer(graph, value, layer, before, after)
    exact = (sface.matrix * outputs[-1].step[:, None]).transpose(0, 2, 1).reshape(len(sface.matrix), -1)
    matrix, scales = _rounded(exact, _LARGEST_WEIGHT)
    value = graph.add("Flatten", graph.add("Transpose", value, perm=[0, 2, 3, 1]))
    value = graph.add("Cast", graph.add("MatMulInteger", value, matrix.T, _MIDDLE), to=TensorProto.FLOAT)
    return graph.model([graph.add("Add", graph.add("Mul", value, scales), sface.offset)])


def _float_layers(graph: _Graph, layers: list[Layer]) -> tuple[str, Array]:
    """PRelu as (1 - a) (Relu(z) + z a / (1 - a)). The factor 1 - a is left as the unit of the layer's output."""
    value, units = "face", np.ones(3, np.float32)
    for layer in layers:
        value = graph.add("Conv", value, layer.kernel * layer.along_inputs(units), layer.bias, **layer.attributes)
        units = 1 - layer.slope
        # A convolution for a plain product, since onnxruntime fuses the sum into it.
        sloped = graph.add("Conv", value, _per_channel(layer.slope / units), group=len(units))
        value = graph.add("Add", sloped, graph.add("Relu", value))
    return value, units


def _measure(sface: SFace, faces: Array) -> list[_Output]:
    graph = _Graph()
    _float_layers(graph, sface.layers)
    sums = [node.input[0] for node in graph.nodes if node.op_type == "Relu"]
    session = open_session(graph.model(sums).SerializeToString())
    reaches, means = ([np.zeros_like(layer.slope) for layer in sface.layers] for _ in range(2))
    for face in faces:
        for layer, reach, mean, z in zip(sface.layers, reaches, means, session.run(None, {"face": face}), strict=True):
            z = z.reshape(len(reach), -1)
            np.maximum(reach, np.abs(z).max(axis=1), out=reach)
            mean += (np.maximum(z, 0).mean(axis=1) * (1 - layer.slope) + z.mean(axis=1) * layer.slope) / len(faces)
    steps = [np.maximum(reach, reach.max() / 1000) * _HEADROOM / 127 for reach in reaches]
    return [_Output(step, mean / step) for step, mean in zip(steps, means, strict=True)]


def _byte_layer(graph: _Graph, value: str, layer: Layer, before: _Output, after: _Output) -> str:
    def convolution(value: str, weights: Array, scales: Array, bias: Array, **attributes: Any) -> str:
        counts = np.rint(bias / scales).astype(np.int32)
        return graph.add(
            "QLinearConv", value, _ONE, _MIDDLE, weights, scales, _ZERO, _ONE, _MIDDLE, counts, **attributes
        )

    kernel = layer.kernel * layer.along_inputs(before.step) / _per_channel(after.step)
    weights, scales = _rounded(kernel, 127 if layer.is_depthwise else _LARGEST_WEIGHT)
    # What the rounding would take from a typical input goes into the bias.
    lost = ((kernel - weights * _per_channel(scales)) * layer.along_inputs(before.mean)).sum(axis=(1, 2, 3))
    value = convolution(value, weights, scales, layer.bias / after.step + lost, **layer.attributes)
    sloped = convolution(value, *_rounded(_per_channel(layer.slope), 127), np.zeros_like(scales), group=len(scales))
    return graph.add("Max", value, sloped)


def _rounded(weights: Array, largest: int) -> tuple[Array, Array]:
    """Whole numbers, and a scale for each row."""
    scales = np.maximum(np.abs(weights).reshape(len(weights), -1).max(axis=1), 1e-4) / largest
    return np.rint(weights.T / scales).T.astype(np.int8), scales


def _per_channel(values: Array) -> Array:
    return values.reshape(-1, 1, 1, 1)
