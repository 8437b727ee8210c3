"""Barycentric wavelets, on a hexagon of equilateral triangles.

A mesh is held in a square array whose axes are 60 degrees apart, so two corners of the array lie outside it.
"""

import numpy as np

from pipeline.arrays import Array

LEVELS = 5
# A vertex and then its neighbours, in order round the ring, as steps along the array's axes.
_RING = ((0, 0), (0, 1), (1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1))
# The scaling function and seven wavelets: Haar's filters on a cube, seen along its diagonal (Dreger and others).
_EIGHTHS = (
    (2, 1, 1, 1, 1, 1, 1),
    (0, 1, 1, 1, -1, -1, -1),
    (0, -1, -1, 1, 1, 1, -1),
    (0, 1, -1, -1, -1, 1, 1),
    (2, -1, -1, 1, -1, -1, 1),
    (2, 1, -1, -1, 1, -1, -1),
    (2, -1, 1, -1, -1, 1, -1),
    (0, 1, -1, 1, -1, 1, -1),
)
_FILTERS = np.array(_EIGHTHS, np.float32) / 8


def _inside(radius: int) -> Array:
    rows, columns = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return np.abs(rows + columns) <= radius


# Only a vertex with six neighbours has coefficients, so each level loses its outer ring.
_KEPT = [_inside(2 ** (LEVELS - level) - 1) for level in range(1, LEVELS + 1)]
COEFFICIENTS = tuple(len(_FILTERS) * int(kept.sum()) for kept in _KEPT)  # by level, the finest first


def vertices(side: float) -> Array:
    """The (x, y) of the finest mesh, from its centre. A corner of the hexagon lies on the x axis."""
    rows, columns = np.mgrid[-(2**LEVELS) : 2**LEVELS + 1, -(2**LEVELS) : 2**LEVELS + 1] * side / 2**LEVELS
    return np.dstack([columns + rows / 2, rows * np.sqrt(3) / 2]).astype(np.float32)


def decompose(heights: Array) -> list[Array]:
    """From the heights at `vertices`: for each level, the finest first, a row of coefficients for each filter."""
    levels, smooth = [], heights[1:-1, 1:-1]
    for kept in _KEPT:
        end = len(smooth) - 1
        around = np.stack([smooth[1 + down : end + down : 2, 1 + across : end + across : 2] for down, across in _RING])
        coefficients = np.tensordot(_FILTERS, around, 1)
        levels.append(coefficients[:, kept])
        smooth = coefficients[0]
    return levels
