"""Canny's edges of a range image: the lines along which the surface is steepest."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.channels.topographic.point_sets import blurred
from pipeline.frontal import PIXEL_MM

_SMOOTHING_MM = 4.5  # Any less, and a cheap sensor's noise makes edges.
# The report's threshold, here as a slope, and MATLAB's ratio of the lower threshold to it.
_LEAST_SLOPE, _LOWER_SHARE = 0.01, 0.4
_STEPS = 2000  # to a slope of 1, since OpenCV takes whole numbers


def edges(range_mm: Array) -> Array:
    slopes = np.array(np.gradient(blurred(range_mm, _SMOOTHING_MM), PIXEL_MM))
    down, across = np.clip(np.rint(slopes * _STEPS), -32_000, 32_000).astype(np.int16)
    least = _LEAST_SLOPE * _STEPS
    return cv2.Canny(across, down, _LOWER_SHARE * least, least, L2gradient=True) > 0
