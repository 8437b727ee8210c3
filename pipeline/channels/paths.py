"""The curvature of the face's profile between each of the 55 pairs of landmarks, at 8 points along the way."""

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.frontal import PIXEL_MM, sample
from pipeline.sighting import LANDMARK_NAMES
from pipeline.surface.curves import profile_curvature

_FROM, _TO = np.triu_indices(len(LANDMARK_NAMES), 1)
_STEPS = 9


def _curvatures(face: Face) -> tuple[Array, float]:
    pixels, visible = face.landmarks.pixels, face.landmarks.visible
    paths_px = np.linspace(pixels[_FROM], pixels[_TO], _STEPS + 1, axis=1)
    heights_mm = sample(face.frontal.smooth_range_mm, paths_px.reshape(-1, 2)).reshape(len(paths_px), -1)
    steps_mm = np.maximum(np.linalg.norm(pixels[_FROM] - pixels[_TO], axis=1), 1) * PIXEL_MM / _STEPS
    in_view = visible[_FROM] & visible[_TO]
    features = np.where(in_view[:, None], profile_curvature(heights_mm, steps_mm[:, None]), np.nan)
    return features.ravel(), float(face.landmarks.confidence.mean())


PATH_CURVATURE = Channel(
    name="path-curvature",
    description="Curvature along the paths between the landmarks",
    reads="shape",
    extractor=lambda bundle: _curvatures,
    lda="regularised",
    shrinkage=0.1,
    dimensions=64,
)
