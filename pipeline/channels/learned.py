"""Embeddings of the whole registered face, by small networks that learned on simulated people."""

from scipy.special import expit

from pipeline.arrays import Array, unit
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.frontal import APPEARANCE_PLANES, SHAPE_PLANES
from pipeline.inference import Network


class _Embedder:
    def __init__(self, network: bytes, planes: slice) -> None:
        self._network = Network(network)
        self._planes = planes

    def __call__(self, face: Face) -> tuple[Array, float]:
        answer = self._network(face.frontal.planes[self._planes])
        return unit(answer[:-1]), float(expit(answer[-1]))


SHAPE = Channel(
    name="shape",
    description="A learned embedding of the range",
    reads="shape",
    extractor=lambda bundle: _Embedder(bundle["shape.onnx"], SHAPE_PLANES),
    lda="regularised",
)
APPEARANCE = Channel(
    name="appearance",
    description="A learned embedding of the portrait",
    reads="portrait",
    extractor=lambda bundle: _Embedder(bundle["appearance.onnx"], APPEARANCE_PLANES),
    lda="regularised",
)
