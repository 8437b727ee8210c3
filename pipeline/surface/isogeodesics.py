"""Closed curves on a height map, every point of which is equally far from a centre, over the surface.

Fast marching on the map's own grid knows one speed a cell, and a slope has one for each heading. So the front moves
out over a polar grid instead, a ring at a time, and each node is reached by the best straight step from the last ring.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import gaussian_filter1d, map_coordinates

from pipeline.arrays import Array

_RINGS, _RAYS = 24, 240
_SWERVE_RAYS = 4  # the furthest to either side that a step may start
_SMOOTHING_RAYS = 3.0  # about the gap between two of 60 samples, so that they do not alias
# From the top of the image, anticlockwise as it is seen.
_ANGLES = np.arange(_RAYS) * 2 * np.pi / _RAYS
_HEADINGS = -np.stack([np.sin(_ANGLES), np.cos(_ANGLES)])


class Fan:
    """Distances over the surface from one (x, y) of a height map, out to `reach_mm` as seen from the front."""

    def __init__(self, range_mm: Array, pixel_mm: float, centre_px: Array, reach_mm: float) -> None:
        self._range_mm, self._pixel_mm, self._centre_px = range_mm, pixel_mm, centre_px
        self._ring_mm = reach_mm / _RINGS
        radii_mm = np.arange(_RINGS + 1) * self._ring_mm
        self._nodes_mm = self._points_mm(radii_mm[:, None])
        starts = (np.arange(_RAYS) + np.arange(-_SWERVE_RAYS, _SWERVE_RAYS + 1)[:, None]) % _RAYS
        wrapped_mm = np.pad(self._nodes_mm[:, :-1], ((0, 0), (0, 0), (_SWERVE_RAYS,) * 2), "wrap")
        steps_mm = self._nodes_mm[:, 1:, None] - sliding_window_view(wrapped_mm, _RAYS, axis=2)
        self._distances_mm = np.zeros((_RINGS + 1, _RAYS))
        for ring, lengths_mm in enumerate(np.sqrt(np.square(steps_mm).sum(axis=0))):
            self._distances_mm[ring + 1] = (self._distances_mm[ring][starts] + lengths_mm).min(axis=0)

    def distance_mm(self, point_px: Array) -> float:
        """A point beyond the reach counts as on its edge."""
        x_mm, y_mm = (point_px - self._centre_px) * self._pixel_mm
        ring, ray = min(np.hypot(x_mm, y_mm) / self._ring_mm, _RINGS), np.arctan2(-x_mm, -y_mm) / _ANGLES[1]
        return float(map_coordinates(self._distances_mm, [[ring], [ray]], order=1, mode="grid-wrap")[0])

    def contours_mm(self, distances_mm: Array, samples: int) -> Array:
        """For each distance, (x, y, z) from the centre at equal steps along the curve. None goes beyond the reach."""
        inner = (self._distances_mm[1:-1] < distances_mm[:, None, None]).sum(axis=1)
        before_mm, after_mm = (self._distances_mm[ring, np.arange(_RAYS)] for ring in (inner, inner + 1))
        beyond = np.clip((distances_mm[:, None] - before_mm) / np.maximum(after_mm - before_mm, 1e-6), 0, 1)
        radii_mm = gaussian_filter1d((inner + beyond) * self._ring_mm, _SMOOTHING_RAYS, mode="wrap")
        curves_mm = self._points_mm(radii_mm) - self._nodes_mm[:, :1, :1]
        curves_mm[2] = gaussian_filter1d(curves_mm[2], _SMOOTHING_RAYS, mode="wrap")
        return np.stack([_evenly(curve_mm, samples) for curve_mm in curves_mm.transpose(1, 0, 2)])

    def _points_mm(self, radii_mm: Array) -> Array:
        """Planes of x, y and z, for rows of a radius along each ray."""
        offsets_mm = _HEADINGS[:, None] * radii_mm
        x, y = offsets_mm / self._pixel_mm + self._centre_px[:, None, None]
        z_mm = map_coordinates(self._range_mm, [y, x], order=1, mode="nearest")
        return np.stack([*offsets_mm, z_mm], dtype=np.float32)


def _evenly(curve: Array, samples: int) -> Array:
    closed = np.hstack([curve, curve[:, :1]])
    arc = np.r_[0, np.linalg.norm(np.diff(closed), axis=0).cumsum()]
    return np.column_stack([np.interp(np.arange(samples) * arc[-1] / samples, arc, axis) for axis in closed])
