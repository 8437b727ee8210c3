"""Shading a picture from its own range image."""

import cv2
import numpy as np
from numpy.random import Generator

from pipeline.arrays import Array, unit
from pipeline.simulation.fields import blur, noise
from pipeline.simulation.sensor import Sensor


def illuminate(rng: Generator, sensor: Sensor, range_mm: Array, pixel_mm: float, reflectance: Array) -> Array:
    """One lamp, some ambient light that hollows get less of, and a sheen."""
    slope_x, slope_y = (
        blur(np.clip(cv2.Sobel(range_mm, -1, dx, 1 - dx, scale=1 / 8 / pixel_mm), -5, 5), 0.7 / pixel_mm)
        for dx in (1, 0)
    )
    length = np.sqrt(slope_x**2 + slope_y**2 + 1)

    def facing(direction: Array) -> Array:
        x, y, z = direction.tolist()
        return np.maximum((slope_x * x + slope_y * y + z) / length, 0)

    across, down = np.clip(rng.normal(0, sensor.side_light, 2), -1.3, 1.3)
    lamp = unit(np.array([np.sin(across), np.sin(down) * 0.7, np.cos(across) * np.cos(down)]))
    own_lamp = sensor.side_light < 0.1
    ambient = rng.uniform(0, 0.15) if own_lamp else rng.uniform(0.08, 0.8)
    hollow_mm = np.clip(range_mm - blur(range_mm, 4 / pixel_mm), 0, 8)
    shade = (facing(lamp) ** rng.uniform(0.6, 1.1) + ambient) * np.exp(-hollow_mm * rng.uniform(0, 0.12))
    shade *= np.exp(noise(rng, shade.shape, 60 / pixel_mm) * (0.04 if own_lamp else sensor.side_light * 0.3))
    sheen = facing(unit(lamp + np.array([0, 0, 1]))) ** rng.uniform(8, 40) * rng.uniform(0, 0.25)
    shade *= 1 + sheen
    return reflectance * (shade if reflectance.ndim == 2 else shade[..., None])
