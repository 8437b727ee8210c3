"""The curvature of the face's profile between each of the 55 pairs of landmarks, at 8 points along the way."""

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.frontal import PIXEL_MM, sample
from pipeline.landmarks import PAIRS
from pipeline.surface.curves import profile_curvature

_STEPS = 9


def _curvatures(face: Face) -> tuple[Array, float]:
    start_px, end_px = face.landmarks.pixels[PAIRS]
    paths_px = np.linspace(start_px, end_px, _STEPS + 1, axis=1)
    heights_mm = sample(face.frontal.smooth_range_mm, paths_px.reshape(-1, 2)).reshape(len(paths_px), -1)
    steps_mm = np.maximum(np.linalg.norm(start_px - end_px, axis=1), 1) * PIXEL_MM / _STEPS
    features = np.where(face.landmarks.visible_pairs[:, None], profile_curvature(heights_mm, steps_mm[:, None]), np.nan)
    return features.ravel(), face.landmarks.quality


PATH_CURVATURE = Channel(
    name="path-curvature",
    description="Curvature along the paths between the landmarks",
    reads="shape",
    extractor=lambda bundle: _curvatures,
    lda="regularised",
    shrinkage=0.1,
    dimensions=64,
)
