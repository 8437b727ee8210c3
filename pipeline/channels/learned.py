"""Embeddings of the whole registered face, by small networks that learned on simulated people."""

from scipy.special import expit

from pipeline.arrays import Array, unit
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.frontal import APPEARANCE_PLANES, SHAPE_PLANES
from pipeline.inference import Network


class _Embedder:
    def __init__(self, network: bytes, planes: slice, *, mirrored: bool = False) -> None:
        """`mirrored` takes the mean for the face and its mirror image, in twice the time."""
        self._network = Network(network)
        self._planes = planes
        self._mirrored = mirrored

    def __call__(self, face: Face) -> tuple[Array, float]:
        planes = face.frontal.planes[self._planes]
        answer = self._network(planes)
        if self._mirrored:
            answer = (answer + self._network(planes[..., ::-1])) / 2
        return unit(answer[:-1]), float(expit(answer[-1]))


SHAPE = Channel(
    name="shape",
    description="A learned embedding of the range",
    reads="shape",
    extractor=lambda bundle: _Embedder(bundle["shape.onnx"], SHAPE_PLANES),
    lda="regularised",
    reads_landmarks=False,
)
APPEARANCE = Channel(
    name="appearance",
    description="A learned embedding of the portrait",
    reads="portrait",
    # On real faces the mirror image lets in up to 4 more frames in 100, but beside SFace it adds next to nothing.
    extractor=lambda bundle: _Embedder(bundle["appearance.onnx"], APPEARANCE_PLANES, mirrored=True),
    extractor_beside_sface=lambda bundle: _Embedder(bundle["appearance.onnx"], APPEARANCE_PLANES),
    lda="regularised",
    reads_landmarks=False,
)
