"""Between the 55 pairs of landmarks: the distance over the surface, the straight distance, and their ratio."""

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.frontal import PIXEL_MM
from pipeline.geodesics import geodesic_distances
from pipeline.sighting import LANDMARK_NAMES

_FROM, _TO = np.triu_indices(len(LANDMARK_NAMES), 1)


def distances(face: Face) -> tuple[Array, float]:
    landmarks, points_mm = face.landmarks, face.landmarks_mm
    geodesic_mm = geodesic_distances(face.frontal.smooth_range_mm, PIXEL_MM, landmarks.pixels)[_FROM, _TO]
    straight_mm = np.linalg.norm(points_mm[_FROM] - points_mm[_TO], axis=1)
    features = np.stack([geodesic_mm, straight_mm, geodesic_mm / np.maximum(straight_mm, PIXEL_MM)])
    in_view = landmarks.visible[_FROM] & landmarks.visible[_TO]
    return np.where(in_view, features, np.nan).ravel(), float(landmarks.confidence.mean())


DISTANCES = Channel(
    name="distances",
    description="Geodesic and straight distances between the landmarks",
    reads="shape",
    extractor=lambda bundle: distances,
    lda="regularised",
    shrinkage=0.1,
    dimensions=48,
)
