"""Three iso-geodesic contours round each of three landmarks, and six descriptions of their shape: 918 values each.

They are smoothed by a Gaussian, not the dissertation's splines, since the polar grid already samples them densely. Six
contours a region did no better than three.
"""

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.regions import CENTRES, region_channels
from pipeline.face import Face
from pipeline.frontal import PIXEL_MM
from pipeline.sighting import LANDMARK_NAMES
from pipeline.surface.curves import curvature, ellipse, procrustes
from pipeline.surface.isogeodesics import Fan

_SAMPLES = 60
_SHARES = np.array([1 / 3, 2 / 3, 1])
# Seen from the front, no outer contour lies further than this from its centre.
_REACHES_MM = (84.0, 40.0, 40.0)
_OUTER_EYES = [LANDMARK_NAMES.index(name) for name in ("left_eye_outer", "right_eye_outer")]
# A circle, and a lying and an upright ellipse of eccentricity sqrt(3) / 2.
_FIGURES = [ellipse(width, height, _SAMPLES) for width, height in ((1, 1), (1, 0.5), (0.5, 1))]
# Radial distances, curvatures and the gaps to each figure; then each figure's scale and residual.
_GROUPS = (*[len(_SHARES) * _SAMPLES] * (2 + len(_FIGURES)), len(_SHARES) * 2 * len(_FIGURES))


def contours_mm(range_mm: Array, landmarks_px: Array) -> Array:
    """By region, contour and sample. Sizes are shares of the way to the outer eye corners, over the surface."""
    nose, left_eye, right_eye = (
        Fan(range_mm, PIXEL_MM, centre_px, reach_mm)
        for centre_px, reach_mm in zip(landmarks_px[CENTRES], _REACHES_MM, strict=True)
    )
    left_px, right_px = landmarks_px[_OUTER_EYES]
    nose_to_eye_mm = (nose.distance_mm(left_px) + nose.distance_mm(right_px)) / 2
    eye_width_mm = (left_eye.distance_mm(left_px) + right_eye.distance_mm(right_px)) / 2
    sizes_mm = ((nose, nose_to_eye_mm), (left_eye, eye_width_mm), (right_eye, eye_width_mm))
    return np.stack([fan.contours_mm(_SHARES * size_mm, _SAMPLES) for fan, size_mm in sizes_mm])


def _shapes(face: Face) -> Array:
    curves_mm = contours_mm(face.frontal.smooth_range_mm, face.landmarks.pixels)
    gaps_mm, scales, residuals = zip(*(procrustes(figure, curves_mm) for figure in _FIGURES), strict=True)
    parts = [np.linalg.norm(curves_mm, axis=-1), curvature(curves_mm), *gaps_mm, *scales, *residuals]
    return np.hstack([part.reshape(len(CENTRES), -1) for part in parts])


CONTOURS = region_channels("contours", "Iso-geodesic contours", _shapes, _GROUPS, shrinkage=0.001)
