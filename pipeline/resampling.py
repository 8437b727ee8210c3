"""Cleaning and resizing images that have holes in them. In a range image, 0 is unmeasured."""

import cv2
import numpy as np

from pipeline.arrays import Array

# Further than this from its neighbours' median, a pixel is a stray: the worst sensor's steps are 8 mm.
_SPIKE_MM = 12.0
# What an 8-bit portrait is taken to be encoded with, as photographs are. A 16-bit one is taken to be linear.
DISPLAY_GAMMA = 2.2


def despike(range_mm: Array) -> tuple[Array, float]:
    """The range without stray pixels, and how rough the rest is (the mean distance from the local median)."""
    roughness_mm = cv2.absdiff(range_mm, cv2.medianBlur(range_mm, 3))
    kept = ((range_mm > 0) & (roughness_mm < _SPIKE_MM)).view(np.uint8)
    return cv2.copyTo(range_mm, kept), cv2.mean(np.minimum(roughness_mm, 4), kept)[0]


def resample_range(range_mm: Array, across: float, down: float) -> Array:
    """Resize by these factors, without letting a hole pull its neighbours towards zero."""
    if min(range_mm.shape[1] * across, range_mm.shape[0] * down) < 1:
        return np.zeros((1, 1), np.float32)
    # Down to a half, linear interpolation still draws on every pixel, and is several times faster.
    method = cv2.INTER_AREA if max(across, down) < 0.5 else cv2.INTER_LINEAR
    total, weight = (
        cv2.resize(image, None, fx=across, fy=down, interpolation=method)
        for image in (range_mm, (range_mm > 0).astype(np.float32))
    )
    return cv2.copyTo(cv2.divide(total, weight), (weight > 0.5).view(np.uint8))


def fill_holes(total: Array, weight: Array) -> Array:
    """total / weight where there is weight, passing smoothly into coarser averages where there is none."""
    if min(total.shape) <= 2:
        return total / (weight + 1e-6)
    coarser = cv2.pyrUp(fill_holes(cv2.pyrDown(total), cv2.pyrDown(weight)), dstsize=total.shape[::-1])
    borrowed = np.maximum(0.3 - weight, 0)
    return (total + coarser * borrowed) / (weight + borrowed)


def grey_portrait(portrait: Array) -> Array:
    """From 0 to 1 with a display's gamma. Sensors give 8 bits with that gamma already, and 16 bits without."""
    grey = cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY) if portrait.ndim == 3 else portrait
    levels = grey / np.float32(256**portrait.itemsize - 1)
    return levels if portrait.dtype == np.uint8 else levels ** np.float32(1 / DISPLAY_GAMMA)
