"""Fitting the mean face to a located one by ICP, and resampling the face as seen from the front."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from pipeline.arrays import Array, median, unit
from pipeline.captures.capture import Capture
from pipeline.frontal import (
    COLUMNS,
    INNER_FACE,
    PIXEL_MM,
    ROWS,
    X_MM,
    Y_MM,
    FrontalFace,
    MeanFace,
    sample,
    to_pixels,
)
from pipeline.resampling import despike, fill_holes, grey_portrait, resample_range

# The frontal grid's corners, turned any way, lie within this of the nose tip.
FACE_REACH_MM = 115.0
# Of the nose tip. Outside these lie a raised hand, the ears and the room; most of the face lies at the last.
_BEFORE_MM, _BEHIND_MM, _CHEEKS_BEHIND_MM = 80, 140, 30
_FITTED_RADIUS_MM = 85  # seen from the front; _RIGIDITY is 0 beyond
# Each round of ICP ignores points further than this from the mean face: wide to pull in, then narrow to shed hair.
_ICP_REACH_MM = (25.0, 20.0, 16.0, 14.0, 14.0)
_NOSE = np.exp(-(X_MM**2 + (Y_MM + 10) ** 2) / 2 / 18**2)
# Brow, nose and cheekbones keep their shape; the mouth and jaw only steady the fit.
_RIGIDITY = (
    np.clip((1 - np.hypot(X_MM / 66, (Y_MM + 12) / 72)) * 6, 0, 1)
    * np.interp(Y_MM, [8, 24], [1, 0.15])
    * (1 + 2 * _NOSE)
).astype(np.float32)
# Further than this from the mean face is hair, a hand or the neck.
_SKIN_REACH_MM = 30.0
# Holds still what the points leave undetermined: three turns, three shifts, and the eight modes of deformation.
_DAMPING = np.diag([2000.0] * 3 + [1.0] * 3 + [20.0] * 8)
# Points are summed on the grid with a border, where those at its edge can leave their shares.
_PADDED_ROWS, _PADDED_COLUMNS = ROWS + 3, COLUMNS + 3
_CORNERS = np.array([[0], [1], [_PADDED_COLUMNS], [_PADDED_COLUMNS + 1]])  # of a cell there, as steps in a flat index


@dataclass(frozen=True, eq=False)
class Pose:
    """Carries the face's axes into the camera's."""

    rotation: Array
    origin_mm: Array

    def to_camera(self, points_mm: Array) -> Array:
        return points_mm @ self.rotation.T.astype(np.float32) + self.origin_mm.astype(np.float32)

    def to_face(self, points_mm: Array) -> Array:
        return (points_mm - self.origin_mm.astype(np.float32)) @ self.rotation.astype(np.float32)


def rotation_towards(direction: Array) -> Array:
    """The least rotation that carries the optical axis onto a unit vector."""
    axis = np.array([-direction[1], direction[0], 0.0])
    return cv2.Rodrigues(axis / np.sinc(np.arccos(min(direction[2], 1.0)) / np.pi))[0]


def register(capture: Capture, rough: Pose, mean: MeanFace) -> tuple[Pose, FrontalFace]:
    near = capture.around(rough.origin_mm, FACE_REACH_MM)
    z_mm = float(rough.origin_mm[2])
    within = (near.range_mm > max(z_mm - _BEFORE_MM, 0)) & (near.range_mm < z_mm + _BEHIND_MM)
    range_mm, noise_mm = despike(cv2.copyTo(near.range_mm, within.view(np.uint8)))
    zoom = np.array(near.camera.pixel_mm_at(z_mm + _CHEEKS_BEHIND_MM)) / PIXEL_MM
    range_mm = resample_range(range_mm, *zoom)
    grid: Array = np.indices(range_mm.shape, np.float32)
    cloud_mm = np.moveaxis(near.camera.resampled(*zoom.tolist()).unproject(grid[1], grid[0], range_mm), 2, 0)
    pose = _fit(_measured(cloud_mm[:, ::2, ::2]), rough, mean)
    relief_mm, measured = _relief(_in_face(pose, _measured(cloud_mm)), mean)
    frontal_mm = mean.range_mm + relief_mm
    steady_mm = mean.range_mm + cv2.GaussianBlur(relief_mm, (0, 0), 1.5)  # Noise in range would ripple the portrait.
    portrait = _portrait(near, pose.to_camera(cv2.merge([X_MM, Y_MM, steady_mm])), float(zoom[0]))
    light = median(portrait[INNER_FACE])
    return pose, FrontalFace(
        range_mm=frontal_mm,
        relief_mm=relief_mm,
        measured=measured,
        portrait=portrait / max(light, 1e-3),
        light=light,
        noise_mm=noise_mm * min(float(zoom[0]), 1.0),
    )


# Below, points are columns: a row for each axis. numpy is several times faster along long rows than along threes.


def _measured(cloud_mm: Array) -> Array:
    points_mm = cloud_mm.reshape(3, -1)
    return points_mm.compress(points_mm[2] > 0, axis=1)


def _in_face(pose: Pose, points_mm: Array) -> Array:
    return pose.rotation.T.astype(np.float32) @ (points_mm - pose.origin_mm.astype(np.float32)[:, None])


def _fit(points_mm: Array, pose: Pose, mean: MeanFace) -> Pose:
    """Point-to-plane ICP. The mean face is a height map, so each point's partner is simply the one behind it.

    The mean face may deform as it is fitted. Held rigid, it would turn to meet a broad face that is seen from one side.
    """
    points_mm = points_mm.compress(np.hypot(*_in_face(pose, points_mm)[:2]) < _FITTED_RADIUS_MM, axis=1)
    partners, deformation = _partners(mean), np.zeros(len(_DAMPING) - 6, np.float32)
    for reach_mm in _ICP_REACH_MM:
        x, y, z = local_mm = _in_face(pose, points_mm)
        column, row = (to_pixels(local_mm.T).T + 0.5).astype(np.intp)
        partner = partners.take(np.ravel_multi_index((row, column), (ROWS, COLUMNS), mode="clip"), axis=1)
        (nx, ny, nz, plane_mm, rigidity), modes_mm = partner[:5], partner[5:]
        gaps_mm = x * nx + y * ny + z * nz - plane_mm
        weights = rigidity * np.square(np.maximum(1 - np.square((gaps_mm + deformation @ modes_mm) / reach_mm), 0))
        # How each gap changes with three turns, three shifts and each mode, and last the change that would close it.
        terms = np.array([y * nz - z * ny, z * nx - x * nz, x * ny - y * nx, nx, ny, nz, *modes_mm, -gaps_mm])
        equations = (terms[:-1] * weights) @ terms.T
        step = cv2.solve(equations[:, :-1] + _DAMPING, equations[:, -1:].astype(float))[1].ravel()
        rotation = pose.rotation @ cv2.Rodrigues(step[:3])[0].T
        pose, deformation = Pose(rotation, pose.origin_mm - rotation @ step[3:6]), step[6:].astype(np.float32)
    return pose


@lru_cache(maxsize=1)
def _partners(mean: MeanFace) -> Array:
    """A column for each pixel: its tangent plane's normal and offset, its rigidity, and how far each mode moves it."""
    z = cv2.GaussianBlur(mean.range_mm, (0, 0), 1)
    down, across = np.gradient(z, PIXEL_MM)
    nx, ny, nz = unit(np.dstack([-across, -down, np.ones_like(z)])).transpose(2, 0, 1)
    features_mm, u, v = z - cv2.GaussianBlur(z, (0, 0), 10), X_MM / 60, Y_MM / 60
    # How faces differ, each by about one standard deviation. All are symmetric, so one side speaks for the other.
    size = [0.05 * X_MM * across, 0.04 * Y_MM * down, 0.1 * z]
    prominence = [0.3 * features_mm * _NOSE, 0.3 * features_mm * (1 - _NOSE)]
    curves = [2 * u**2, 2 * v**2, 3 * u**2 * v]
    modes_mm = (np.array([*size, *prominence, *curves]) * nz).reshape(-1, z.size)
    # Less what a nod or a shift can do as well, so that a whole face lies as a rigid fit would lay it.
    motions, weights = np.array([Y_MM * nz - z * ny, ny, nz]).reshape(-1, z.size), np.sqrt(_RIGIDITY).ravel()
    modes_mm -= np.linalg.lstsq((motions * weights).T, (modes_mm * weights).T)[0].T @ motions
    planes = np.array([nx, ny, nz, X_MM * nx + Y_MM * ny + mean.range_mm * nz, _RIGIDITY]).reshape(-1, z.size)
    return np.vstack([planes, modes_mm], dtype=np.float32)


def _relief(points_mm: Array, mean: MeanFace) -> tuple[Array, Array]:
    """Each point's height over the mean face, shared among its four nearest pixels."""
    pixels = to_pixels(points_mm.T)
    x, y = pixels.T + 1
    heights_mm = points_mm[2] - sample(mean.range_mm, pixels)
    skin = (x > 0) & (y > 0) & (x < COLUMNS + 1) & (y < ROWS + 1) & (np.abs(heights_mm) < _SKIN_REACH_MM)
    x, y, heights_mm = x[skin], y[skin], heights_mm[skin]
    left, top = np.floor(x), np.floor(y)
    dx, dy = x - left, y - top
    index = ((top * _PADDED_COLUMNS + left).astype(np.intp) + _CORNERS).ravel()
    shares = (np.array([1 - dy, dy])[:, None] * np.array([1 - dx, dx])).reshape(4, -1)
    weight, total = (
        np.bincount(index, each.ravel(), _PADDED_ROWS * _PADDED_COLUMNS)
        .reshape(_PADDED_ROWS, -1)[1:-2, 1:-2]
        .astype(np.float32)
        for each in (shares, shares * heights_mm)
    )
    return fill_holes(total, weight), np.minimum(cv2.blur(weight, (3, 3)) * 2.5, 1)


def _portrait(capture: Capture, points_mm: Array, zoom: float) -> Array:
    grey = grey_portrait(capture.portrait)
    if grey.min() == grey.max():  # Rounding would leave a faint pattern, which jets of unit length would magnify.
        return np.full((ROWS, COLUMNS), grey.flat[0])
    shrink = min(zoom / float(capture.portrait_scale[0]) * 1.3, 1.0)
    if min(grey.shape) * shrink >= 1:
        grey = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    where = (capture.in_portrait(capture.camera.project(points_mm)) + 0.5) * shrink - 0.5
    x, y = where.astype(np.float32).transpose(2, 0, 1)
    return np.maximum(cv2.remap(grey, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), 0)
