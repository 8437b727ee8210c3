"""Between the 55 pairs of landmarks: the distance over the surface, the straight distance, and their ratio."""

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.channel import Channel
from pipeline.face import Face
from pipeline.frontal import PIXEL_MM
from pipeline.geodesics import geodesic_distances
from pipeline.landmarks import PAIRS


def distances(face: Face) -> tuple[Array, float]:
    landmarks, (start_mm, end_mm) = face.landmarks, face.landmarks_mm[PAIRS]
    geodesic_mm = geodesic_distances(face.frontal.smooth_range_mm, PIXEL_MM, landmarks.pixels)[*PAIRS]
    straight_mm = np.linalg.norm(start_mm - end_mm, axis=1)
    features = np.stack([geodesic_mm, straight_mm, geodesic_mm / np.maximum(straight_mm, PIXEL_MM)])
    return np.where(landmarks.visible_pairs, features, np.nan).ravel(), landmarks.quality


DISTANCES = Channel(
    name="distances",
    description="Geodesic and straight distances between the landmarks",
    reads="shape",
    extractor=lambda bundle: distances,
    lda="regularised",
    shrinkage=0.1,
    dimensions=48,
)
