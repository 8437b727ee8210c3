"""Salient points: where Gabor wavelets of two scales differ most, as they do at corners and the ends of lines."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.frontal import PIXEL_MM

_FINE_MM, _COARSE_MM = 6.0, 12.0  # half a wavelength
_ORIENTATIONS = 4
_REACH_PX = 18
# A peak that stands out less than this is rounding, as on a plane.
_LEAST_RISE_MM = 0.001


def _wavelets(scale_mm: float) -> Array:
    """exp(-(x'^2 + y'^2) + i pi x') at each orientation. A unit envelope stands for the report's normalising factor."""
    y, x = np.mgrid[-_REACH_PX : _REACH_PX + 1, -_REACH_PX : _REACH_PX + 1] * PIXEL_MM / scale_mm
    angles = np.arange(_ORIENTATIONS)[:, None, None] * np.pi / _ORIENTATIONS
    envelope = np.exp(-(x**2 + y**2))
    envelope /= envelope.sum()
    waves = np.exp(1j * np.pi * (x * np.cos(angles) + y * np.sin(angles)))
    return envelope * (waves - (envelope * waves).sum(axis=(1, 2), keepdims=True))  # blind to a constant


_INTERACTION = _wavelets(_FINE_MM) - _wavelets(_COARSE_MM)
_KERNELS = np.stack([_INTERACTION.real, _INTERACTION.imag], axis=1).astype(np.float32)


def salient_points(range_mm: Array) -> Array:
    """The report also puts the response through a sigmoid, which moves none of its peaks."""
    image = range_mm.astype(np.float32)
    response_mm = np.max([np.hypot(*(cv2.filter2D(image, -1, part) for part in pair)) for pair in _KERNELS], axis=0)
    around = np.ones((3, 3), np.uint8)
    is_peak = response_mm == cv2.dilate(response_mm, around)
    return is_peak & (response_mm > cv2.erode(response_mm, around) + _LEAST_RISE_MM)
