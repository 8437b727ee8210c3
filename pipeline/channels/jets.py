"""The magnitudes of the Gabor jets at the 11 landmarks: 440 values from the range, and 440 from the portrait."""

import numpy as np

from pipeline.arrays import Array, unit
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.landmarks import FrontalLandmarks


def _in_view(magnitudes: Array, landmarks: FrontalLandmarks) -> tuple[Array, float]:
    # The root evens out the magnitudes' long tail, as LDA assumes.
    return np.where(landmarks.visible[:, None], np.sqrt(magnitudes), np.nan).ravel(), float(landmarks.confidence.mean())


def range_jets(face: Face) -> tuple[Array, float]:
    return _in_view(np.abs(face.range_jets.at(face.landmarks.pixels)), face.landmarks)


def portrait_jets(face: Face) -> tuple[Array, float]:
    """Each jet at unit length, since contrast depends on the light."""
    return _in_view(unit(np.abs(face.portrait_jets.at(face.landmarks.pixels))), face.landmarks)


RANGE_GABOR = Channel(
    name="range-gabor",
    description="Gabor jets of the range at the landmarks",
    reads="shape",
    extractor=lambda bundle: range_jets,
    lda="stepwise",
)
PORTRAIT_GABOR = Channel(
    name="portrait-gabor",
    description="Gabor jets of the portrait at the landmarks",
    reads="portrait",
    extractor=lambda bundle: portrait_jets,
    lda="stepwise",
)
