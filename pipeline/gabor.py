"""Gabor jets: the response of 5 scales and 8 orientations of wave at a point."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pipeline.arrays import Array
from pipeline.frontal import PIXEL_MM

WAVELENGTHS_MM = 6 * np.sqrt(2) ** np.arange(5)  # 6 to 24 mm
ORIENTATIONS = 8
# The envelope's spread, in wavelengths. The dissertation has 1, and scales an octave apart, so that its coarsest
# kernels cover the whole face, hair and moving jaw included.
_ENVELOPE = 0.5
_REACH_PX = 18


def _kernels() -> Array:
    """A column for each wave's real part, followed by one for its imaginary part; finest first."""
    y, x = np.mgrid[-_REACH_PX : _REACH_PX + 1, -_REACH_PX : _REACH_PX + 1].reshape(2, -1, 1, 1) * PIXEL_MM
    wavelength = WAVELENGTHS_MM[:, None]
    angle = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    envelope = np.exp(-(x**2 + y**2) / 2 / (_ENVELOPE * wavelength) ** 2)
    envelope /= envelope.sum(axis=0)
    wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
    kernels = envelope * (wave - (envelope * wave).sum(axis=0))  # blind to a constant
    return kernels.reshape(len(x), -1).astype(np.complex64).view(np.float32)


_KERNELS = _kernels()


class JetField:
    """An image, ready to give jets at any of its pixels."""

    def __init__(self, image: Array) -> None:
        padded = np.pad(image - image.mean(), _REACH_PX, mode="edge").astype(np.float32)
        self._patches = sliding_window_view(padded, (2 * _REACH_PX + 1,) * 2)

    def at(self, pixels: Array) -> Array:
        """40 complex values for each (x, y), rounded to the nearest pixel in the image."""
        x, y = np.clip(np.rint(pixels), 0, np.array(self._patches.shape[1::-1]) - 1).astype(int).reshape(-1, 2).T
        jets = self._patches[y, x].reshape(len(x), -1) @ _KERNELS
        return jets.view(np.complex64).reshape(*pixels.shape[:-1], -1)
