"""The dissertation's baselines: the registered face's own pixels, under PCA, or PCA and then LDA.

The PCA is whitened, as the dissertation's is not: under a cosine, the first few components would drown the rest.
"""

from dataclasses import replace

import cv2
import numpy as np

from pipeline.arrays import Array, unit
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.frontal import X_MM, Y_MM


def _coarse(image: Array) -> Array:
    """At 3 mm a pixel, which keeps the projections small."""
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


# From the brows to the chin, and short of the ears.
_OVAL = _coarse(np.hypot(X_MM / 62, Y_MM / 74)) < 1


def _range_pixels(face: Face) -> tuple[Array, float]:
    return _coarse(face.frontal.range_mm)[_OVAL], face.landmarks.quality


def _portrait_pixels(face: Face) -> tuple[Array, float]:
    """At one brightness and contrast, since both depend on the light."""
    pixels = _coarse(face.frontal.portrait)[_OVAL]
    return unit(pixels - pixels.mean()), face.landmarks.quality


EIGENFACES = Channel(
    name="eigenfaces",
    description="PCA of the portrait's pixels",
    reads="portrait",
    extractor=lambda bundle: _portrait_pixels,
    lda="eigen",
    dimensions=96,
)
EIGENSURFACES = replace(
    EIGENFACES,
    name="eigensurfaces",
    description="PCA of the range's pixels",
    reads="shape",
    extractor=lambda bundle: _range_pixels,
)
FISHERFACES = replace(
    EIGENFACES, name="fisherfaces", description="PCA and LDA of the portrait's pixels", lda="fisher", dimensions=64
)
FISHERSURFACES = replace(
    EIGENSURFACES, name="fishersurfaces", description="PCA and LDA of the range's pixels", lda="fisher", dimensions=64
)
BASELINES = (EIGENFACES, EIGENSURFACES, FISHERFACES, FISHERSURFACES)
