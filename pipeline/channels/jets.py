"""The magnitudes of the Gabor jets at the 11 landmarks: 440 values from the range, and 440 from the portrait.

The dissertation's scales are an octave apart, under a wide envelope. Half an octave under half the envelope did better
on real captures, as did regularised LDA against its stepwise LDA. Waves of 6 to 24 mm, and taking off the face's broad
curve first, both did worse.
"""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.gabor import JetField
from pipeline.landmarks import FrontalLandmarks


def _magnitudes(image: Array, landmarks: FrontalLandmarks) -> tuple[Array, float]:
    """On the image at half size, so the waves are 12 to 48 mm long. Cheap depth holds little but noise below that."""
    magnitudes = np.abs(JetField(cv2.pyrDown(image)).at(landmarks.pixels / 2))
    # The root evens out the magnitudes' long tail, as LDA assumes.
    return np.where(landmarks.visible[:, None], np.sqrt(magnitudes), np.nan).ravel(), landmarks.quality


def range_jets(face: Face) -> tuple[Array, float]:
    return _magnitudes(face.frontal.range_mm, face.landmarks)


def portrait_jets(face: Face) -> tuple[Array, float]:
    return _magnitudes(face.frontal.portrait, face.landmarks)


RANGE_GABOR = Channel(
    name="range-gabor",
    description="Gabor jets of the range at the landmarks",
    reads="shape",
    extractor=lambda bundle: range_jets,
    lda="regularised",
    shrinkage=0.1,
    dimensions=64,
)
PORTRAIT_GABOR = Channel(
    name="portrait-gabor",
    description="Gabor jets of the portrait at the landmarks",
    reads="portrait",
    extractor=lambda bundle: portrait_jets,
    lda="regularised",
    shrinkage=0.3,
)
