"""The topographic primal sketch: each pixel of a range image, named as a map of hills would name it."""

from enum import IntEnum

import numpy as np

from pipeline.arrays import Array
from pipeline.channels.topographic.point_sets import blurred
from pipeline.frontal import PIXEL_MM

_SMOOTHING_MM = 3.0
# A radius of 200 mm. Anything gentler counts as straight.
_LEAST_CURVATURE_PER_MM = 0.005
# A pixel this near to a crest or a trough is on it, so that the lines of two captures overlap.
_REACH_MM = 4.5


class Landform(IntEnum):
    """With the report's numbers, which correlation depends on."""

    FLAT = 0  # or a slope
    PIT = 1
    RAVINE = 2
    SADDLE = 3
    RIDGE = 4
    PEAK = 5


def sketch(range_mm: Array) -> Array:
    """A Landform for each pixel. The ground is higher where it is nearer."""
    down, across = np.gradient(blurred(-range_mm, _SMOOTHING_MM), PIXEL_MM)
    twist, bend_across = np.gradient(across, PIXEL_MM)
    bend_down = np.gradient(down, PIXEL_MM, axis=0)
    # The Hessian's eigenvalues, the greater in size first, and the slope along each eigenvector.
    mean, skew = (bend_across + bend_down) / 2, (bend_across - bend_down) / 2
    sign = np.where(mean < 0, -1, 1)
    apart = sign * np.hypot(skew, twist)
    curvatures = np.stack([mean + apart, mean - apart])
    angle = np.arctan2(sign * twist, sign * skew) / 2
    slopes = np.stack([across * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - across * np.sin(angle)])
    # The slope crosses zero at a distance of slope / curvature.
    first, second = (np.abs(curvatures) > _LEAST_CURVATURE_PER_MM) & (np.abs(slopes) < np.abs(curvatures) * _REACH_MM)
    is_crest = curvatures < 0
    return np.select(
        [~first, ~second, is_crest[0] != is_crest[1]],
        [Landform.FLAT, np.where(is_crest[0], Landform.RIDGE, Landform.RAVINE), Landform.SADDLE],
        np.where(is_crest[0], Landform.PEAK, Landform.PIT),
    )
