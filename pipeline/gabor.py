"""Gabor jets: the response of 5 scales and 8 orientations of wave at a point."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.frontal import PIXEL_MM

WAVELENGTHS_MM = 6 * np.sqrt(2) ** np.arange(5)  # 6 to 24 mm
ORIENTATIONS = 8
# The envelope's spread, in wavelengths. The dissertation has 1, and scales an octave apart, so that its coarsest
# kernels cover the whole face, hair and moving jaw included.
_ENVELOPE = 0.5
_REACH = 9  # samples each way
# The finest waves take every pixel near the point. The others take every second one, of an image softened to suit.
_FINE_SCALES = 2


def _kernels(wavelengths_mm: Array, stride: int) -> Array:
    """A column for each wave's real part, followed by one for its imaginary part; finest first."""
    y, x = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1, 1, 1) * stride
    wavelength = wavelengths_mm[:, None] / PIXEL_MM
    angle = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    across, down = 2 * np.pi * np.cos(angle) / wavelength, 2 * np.pi * np.sin(angle) / wavelength
    envelope = np.exp(-(x**2 + y**2) / 2 / (_ENVELOPE * wavelength) ** 2)
    envelope /= envelope.sum(axis=0)
    wave = np.exp(1j * (x * across + y * down))
    kernels = envelope * (wave - (envelope * wave).sum(axis=0))  # blind to a constant
    if stride > 1:
        kernels /= (np.cos(across / 2) * np.cos(down / 2)) ** 2  # what the softening leaves of each wave
    return kernels.reshape(len(x), -1).astype(np.complex64).view(np.float32)


_KERNELS = _kernels(WAVELENGTHS_MM[:_FINE_SCALES], 1), _kernels(WAVELENGTHS_MM[_FINE_SCALES:], 2)


class JetField:
    """An image, ready to give jets at any of its pixels."""

    def __init__(self, image: Array) -> None:
        centred = (image - image.mean()).astype(np.float32)
        self._last_px = np.array(image.shape[::-1]) - 1
        self._patches = _patches(centred, 1), _patches(cv2.GaussianBlur(centred, (3, 3), 0), 2)

    def at(self, pixels: Array) -> Array:
        """40 complex values for each (x, y), rounded to the nearest pixel in the image."""
        x, y = np.minimum(np.maximum(np.rint(pixels), 0), self._last_px).astype(int).reshape(-1, 2).T
        parts = [
            patches[y, x].reshape(len(x), -1) @ kernels
            for patches, kernels in zip(self._patches, _KERNELS, strict=True)
        ]
        return np.concatenate(parts, axis=1).view(np.complex64).reshape(*pixels.shape[:-1], -1)


def _patches(image: Array, stride: int) -> Array:
    """For each pixel, the samples around it, as a view."""
    reach = _REACH * stride
    padded = cv2.copyMakeBorder(image, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    steps = (*padded.strides, *(step * stride for step in padded.strides))
    return np.ndarray((*image.shape, 2 * _REACH + 1, 2 * _REACH + 1), padded.dtype, padded, strides=steps)
