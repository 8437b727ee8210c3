"""Barycentric wavelets of the range, on a hexagon round each of three landmarks: 7,480 coefficients each."""

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.regions import CENTRES, region_channels
from pipeline.face import Face
from pipeline.frontal import PIXEL_MM, sample
from pipeline.surface.barycentric import COEFFICIENTS, decompose, vertices

# The dissertation's, which is its sitters' mean distance between the eyes.
_SIDE_MM = 71.0
_MESH_PX = vertices(_SIDE_MM / PIXEL_MM)
# By level. The two coarsest have few coefficients, and are selected from together.
_GROUPS = (*COEFFICIENTS[:-2], sum(COEFFICIENTS[-2:]))


def _coefficients(face: Face) -> Array:
    rows = []
    for centre_px in face.landmarks.pixels[CENTRES]:
        heights_mm = sample(face.frontal.smooth_range_mm, (_MESH_PX + centre_px).reshape(-1, 2))
        rows.append(np.concatenate([level.ravel() for level in decompose(heights_mm.reshape(_MESH_PX.shape[:2]))]))
    return np.stack(rows)


WAVELETS = region_channels("wavelets", "Barycentric wavelets", _coefficients, _GROUPS, shrinkage=0.03)
