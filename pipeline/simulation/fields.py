"""Random and smooth functions that the simulation paints and sculpts with."""

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array


def noise(rng: Generator, shape: tuple[int, ...], grain_px: float, stretch: float = 1.0) -> Array:
    """Noise of about unit spread, in blobs grain_px wide and stretch times as tall."""
    height, width = shape[:2]
    if grain_px <= 1 and stretch == 1:
        return rng.standard_normal((height, width), np.float32)
    coarse = rng.standard_normal((int(height / grain_px / stretch) + 2, int(width / grain_px) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def ramp(values: Array, width: float) -> Array:
    """From 0 to 1 as the values pass through zero, over this width."""
    return np.clip(values / width + 0.5, 0, 1)


def blur(image: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma_px) if sigma_px > 0.3 else image


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
