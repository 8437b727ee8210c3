"""What a sensor makes of a flat wall in the middle of its view, and of something that stands before the wall."""

from dataclasses import dataclass

import cv2
import numpy as np

from pipeline.arrays import Array, unit
from pipeline.captures.capture import Capture
from pipeline.dots import speckled
from pipeline.resampling import grey_portrait

# The wall is judged over a patch of a face's size.
PATCH_REACH_MM = 90.0
_STANDS_OUT_MM = 100.0
_LEAST_OUTLINE_MM = 200.0
_SEARCH_MM = 30.0


@dataclass(frozen=True, kw_only=True)
class Wall:
    """None is what could not be measured."""

    distance_mm: float | None = None
    pixel_mm: float | None = None
    noise_mm: float | None = None  # the root mean square distance from a plane
    holes: float = 1.0  # as a share of the patch
    brightness: float  # from 0 to 1, with a display's gamma
    clipped: float  # the share that is white
    speckled: float = 0.0  # the share that is in small bright dots, as a projector makes
    misalignment_mm: float | None = None  # of the portrait from the range


def measure_wall(capture: Capture) -> Wall:
    height, width = capture.range_mm.shape
    middle_mm = capture.range_mm[height * 2 // 5 : height * 3 // 5 + 1, width * 2 // 5 : width * 3 // 5 + 1]
    z_mm = float(np.median(middle_mm[middle_mm > 0])) if middle_mm.any() else None
    centre_mm = capture.camera.unproject(*np.array([width / 2, height / 2, z_mm or 1]))
    patch = capture.around(centre_mm, PATCH_REACH_MM) if z_mm else capture
    levels = grey_portrait(patch.portrait)
    brightness, clipped = float(np.median(levels)), float(np.mean(levels > 0.99))
    y, x = np.nonzero(patch.range_mm)
    if z_mm is None or len(x) < 50:
        return Wall(brightness=brightness, clipped=clipped)
    return Wall(
        distance_mm=z_mm if capture.camera.measures_distance else None,
        pixel_mm=max(capture.camera.pixel_mm_at(z_mm)),
        noise_mm=_roughness_mm(patch.camera.unproject(x, y, patch.range_mm[y, x])),
        holes=1 - len(x) / patch.range_mm.size,
        brightness=brightness,
        clipped=clipped,
        speckled=speckled(patch),
        misalignment_mm=_misalignment_mm(capture, z_mm),
    )


def _roughness_mm(points_mm: Array) -> float:
    """The worst hundredth is left out: stray pixels are removed from a face too."""

    def off_plane_mm(fitted_mm: Array) -> Array:
        centre_mm = fitted_mm.mean(axis=0)
        normal = np.linalg.eigh(np.cov(fitted_mm.T))[1][:, 0]
        return np.abs((fitted_mm - centre_mm) @ normal)

    depths_mm = np.abs(points_mm[:, 2] - np.median(points_mm[:, 2]))
    return float(np.sqrt(np.mean(off_plane_mm(points_mm[depths_mm <= np.quantile(depths_mm, 0.99)]) ** 2)))


def _misalignment_mm(capture: Capture, wall_mm: float) -> float | None:
    """The shift that best lays the outline of what stands before the wall on the portrait's edges."""
    near = ((capture.range_mm > 0) & (capture.range_mm < wall_mm - _STANDS_OUT_MM)).astype(np.uint8)
    if not near.any():
        return None
    pixel_mm = max(capture.camera.pixel_mm_at(float(np.median(capture.range_mm[near > 0]))))
    outline = _slopes(cv2.medianBlur(near, 5).astype(np.float32), 1)
    # A wall that slants comes nearer too, but without a step.
    filled_mm = np.where(capture.range_mm > 0, capture.range_mm, np.float32(wall_mm))
    steps = cv2.morphologyEx(filled_mm, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > _STANDS_OUT_MM / 2
    reach = int(_SEARCH_MM / pixel_mm) + 1
    y, x = np.nonzero((steps & (np.linalg.norm(outline, axis=2) > 2))[reach:-reach, reach:-reach])
    if len(x) * pixel_mm / 2 < _LEAST_OUTLINE_MM:
        return None
    y, x = (index[:: len(index) // 500 + 1] + reach for index in (y, x))
    levels = cv2.resize(grey_portrait(capture.portrait), near.shape[::-1], interpolation=cv2.INTER_AREA)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1, 1)
    edges = _slopes(levels, max(2 / pixel_mm, 1))[y + down, x + across]
    agreement = np.abs((edges * unit(outline[y, x])).sum(axis=2)).mean(axis=1)
    if agreement.max() <= 1.5 * np.median(agreement):
        return None
    # A straight edge fits anywhere along itself, so the least of the best shifts is taken.
    return float(np.hypot(down, across)[agreement >= 0.97 * agreement.max()].min() * pixel_mm)


def _slopes(image: Array, blur_px: float) -> Array:
    smooth = cv2.GaussianBlur(image, (0, 0), blur_px)
    return np.dstack([cv2.Sobel(smooth, -1, dx, 1 - dx) for dx in (1, 0)])
