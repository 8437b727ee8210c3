"""Check a user's ONNX face network, and write it in the form that the gate runs."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message

from pipeline.arrays import Array, unit
from pipeline.errors import BadInput
from pipeline.inference import open_session
from pipeline.portrait import network
from pipeline.portrait.alignment import SIDE_PX
from pipeline.portrait.examples import example_faces
from pipeline.portrait.rewrite import rewritten
from pipeline.portrait.sface import SFace

# The largest ArcFace network in common use, a ResNet-100, has 261 MB.
MAX_MEGABYTES = 300
# Published face embeddings have 128 to 512 values.
EMBEDDING_SIZES = range(32, 4097)
# The cosine between two forms' embeddings of one face. Rounding to 8 bits leaves 0.99; a fault leaves far less.
LEAST_AGREEMENT = 0.98


class Unsuitable(Exception):
    """Why a file cannot serve as the portrait network."""


def prepare(source: Path, target: Path) -> None:
    """Nothing is written unless the network is fit. A source that is already prepared is copied."""
    try:
        data = _read(source)
        prepared = data if network.is_prepared(data) else _prepared(data)
    except Unsuitable as cause:
        raise BadInput(
            f"{source} cannot be the portrait network: {cause}. Give one of SFace's ONNX files, or an ArcFace-style "
            f"one: N x 3 x {SIDE_PX} x {SIDE_PX} floats in, one vector out."
        ) from cause
    target.write_bytes(prepared)


def _read(source: Path) -> bytes:
    try:
        if not source.is_file():
            raise Unsuitable("there is no such file")
        if source.stat().st_size > MAX_MEGABYTES * 10**6:
            raise Unsuitable(f"it is larger than {MAX_MEGABYTES} MB")
        return source.read_bytes()
    except OSError as error:
        raise Unsuitable(f"it cannot be read ({error.strerror})") from error


def _prepared(data: bytes) -> bytes:
    identity = hashlib.sha256(data).hexdigest()
    model = _parse(data)
    pixels = "raw" if _scales_its_input(model.graph) else "centred"
    _check(model, pixels)
    if identity in network.SFACE_SHA256:
        model, pixels = _faster_sface(model, pixels)
    onnx.helper.set_model_props(model, {network.SOURCE_KEY: identity, network.PIXELS_KEY: pixels})
    # Protocol buffers written end to end read as one message, which puts the checksum last for certain.
    ending = onnx.ModelProto()
    onnx.helper.set_model_props(ending, {network.CHECKSUM_KEY: "0" * network.CHECKSUM_DIGITS})
    blank = model.SerializeToString() + ending.SerializeToString()
    return blank[: -network.CHECKSUM_DIGITS] + network.checksum(blank)


def _faster_sface(model: onnx.ModelProto, pixels: str) -> tuple[onnx.ModelProto, str]:
    """Should the two differ on this machine, the published form is slower but right."""
    random = np.random.default_rng(0)
    batches = [network.as_batch(face, "centred") for face in example_faces(random, versions=4)]
    faster = rewritten(SFace.read(model), np.array(batches))
    faces = example_faces(random, versions=1)
    before, after = (unit(_outputs(*each, faces)[:, 0]) for each in ((model, pixels), (faster, "centred")))
    return (faster, "centred") if np.vecdot(before, after).min() >= LEAST_AGREEMENT else (model, pixels)


def _parse(data: bytes) -> onnx.ModelProto:
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise Unsuitable("it is not an ONNX file, or only part of one") from error
    if not model.graph.node:
        raise Unsuitable("it is not an ONNX file, or an empty one")
    if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in _tensors(model)):
        raise Unsuitable("it keeps weights in other files, and must be saved as one")
    # Old exporters list the weights as inputs too. From version 4 of the format they need not be.
    needed = {name for node in model.graph.node for name in node.input}
    needed -= {tensor.name for tensor in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name in needed]
    if len(inputs) != 1 or len(model.graph.output) != 1:
        raise Unsuitable(f"it has {len(inputs)} input(s) and {len(model.graph.output)} output(s)")
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)
    return model


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """At any depth: attributes, branches and functions hold tensors too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)


def _scales_its_input(graph: onnx.GraphProto) -> bool:
    """Networks exported from MXNet, SFace among them, begin with arithmetic on the pixels. The rest expect it done."""
    names = {graph.input[0].name}
    for node in graph.node:
        if names.intersection(node.input):
            if node.op_type not in {"Identity", "Cast"}:
                return node.op_type in {"Add", "Sub", "Mul", "Div"}
            names.update(node.output)
    return False


def _check(model: onnx.ModelProto, pixels: str) -> None:
    """On three random pictures, from coarse to fine."""
    (entry,) = model.graph.input
    shape = [max(dimension.dim_value, 0) or "N" for dimension in entry.type.tensor_type.shape.dim]
    picture = (1, 3, SIDE_PX, SIDE_PX)
    if len(shape) != 4 or any(has not in (needs, "N") for has, needs in zip(shape, picture, strict=True)):
        raise Unsuitable(f"its input is {' x '.join(map(str, shape)) or 'of no stated shape'}")
    random = np.random.default_rng(0)
    pictures = [
        np.kron(random.uniform(0, 255, (cells, cells, 3)), np.ones((SIDE_PX // cells, SIDE_PX // cells, 1)))
        for cells in (4, 14, SIDE_PX)
    ]
    outputs = _outputs(model, pixels, pictures)
    if outputs[0].squeeze().ndim != 1 or outputs[0].size not in EMBEDDING_SIZES:
        raise Unsuitable(
            f"its output is {' x '.join(map(str, outputs[0].shape))}, "
            f"not a vector of {EMBEDDING_SIZES[0]} to {EMBEDDING_SIZES[-1]} values"
        )
    if not np.isfinite(outputs).all():
        raise Unsuitable("its output is not all finite numbers")
    embeddings = unit(outputs.reshape(len(pictures), -1))
    if np.ptp(embeddings, axis=0).max() < 1e-5:
        raise Unsuitable("it gives the same answer for every picture, so everyone would match")


def _outputs(model: onnx.ModelProto, pixels: str, pictures: list[Array]) -> Array:
    try:
        session = open_session(model.SerializeToString())
        feeds = [{model.graph.input[0].name: network.as_batch(each, pixels)} for each in pictures]
        return np.array([session.run(None, feed)[0] for feed in feeds], float)
    except Exception as error:  # onnxruntime's errors have no narrower base.
        raise Unsuitable(f"onnxruntime cannot run it ({error})") from error
