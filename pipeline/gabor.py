"""Gabor jets: the response of 5 scales and 8 orientations of wave at a point."""

import cv2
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


def _kernels() -> tuple[Array, Array]:
    """The waves' real and imaginary parts, a column each and finest first. By their symmetry, half of each will do."""
    y, x = np.mgrid[-_REACH_PX : _REACH_PX + 1, -_REACH_PX : _REACH_PX + 1].reshape(2, -1, 1, 1) * PIXEL_MM
    wavelength = WAVELENGTHS_MM[:, None]
    angle = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    envelope = np.exp(-(x**2 + y**2) / 2 / (_ENVELOPE * wavelength) ** 2)
    envelope /= envelope.sum(axis=0)
    wave = np.exp(2j * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / wavelength)
    kernels = envelope * (wave - (envelope * wave).sum(axis=0))  # blind to a constant
    half = kernels.reshape(len(x), -1)[: len(x) // 2 + 1]
    half[-1] /= 2  # The centre is its own opposite.
    return half.real.astype(np.float32), half.imag.astype(np.float32)


_EVEN, _ODD = _kernels()


class JetField:
    """An image, ready to give jets at any of its pixels."""

    def __init__(self, image: Array) -> None:
        centred = (image - image.mean()).astype(np.float32)
        padded = cv2.copyMakeBorder(centred, _REACH_PX, _REACH_PX, _REACH_PX, _REACH_PX, cv2.BORDER_REPLICATE)
        self._last_px = np.array(image.shape[::-1]) - 1
        # Each pixel's patch, and the same turned half round, down to their middle rows.
        both = np.array([padded, padded[::-1, ::-1]])
        self._patches = sliding_window_view(both, (_REACH_PX + 1, 2 * _REACH_PX + 1), axis=(1, 2))

    def at(self, pixels: Array) -> Array:
        """40 complex values for each (x, y), rounded to the nearest pixel in the image."""
        points = np.minimum(np.maximum(np.rint(pixels), 0), self._last_px).astype(int).reshape(-1, 2)
        patches, opposites = (
            self._patches[side, y, x].reshape(len(x), -1)[:, : len(_EVEN)]
            for side, (x, y) in enumerate((points.T, (self._last_px - points).T))
        )
        jets = np.stack([(patches + opposites) @ _EVEN, (patches - opposites) @ _ODD], axis=-1)
        return jets.view(np.complex64).reshape(*pixels.shape[:-1], -1)
