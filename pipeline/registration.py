"""Fitting the mean face to a located one by ICP, and resampling the face as seen from the front."""

import math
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
# The rounds of ICP. Each ignores points further than its reach from the mean face: wide to pull in, then narrow to
# shed hair. The first need only every few points. They also resist turning, because the locator knows a turned head's
# angle better than its place, and a free fit would mend the place by turning it 20 degrees further.
_ICP_REACH_MM = 25, 20, 16, 14, 14
_ICP_STRIDES = 7, 5, 5, 3, 1
_ICP_TURN_DAMPING = 1e6, 3e5, 1e5, 3e4, 2e3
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
_MODES = 8
_DAMPING = [np.diag([turn] * 3 + [1.0] * 3 + [20.0] * _MODES) for turn in _ICP_TURN_DAMPING]
_NOSE_TIP_PX = to_pixels(np.zeros(3, np.float32))[:, None]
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
    x, y, z = direction.tolist()
    sine = max(math.hypot(x, y), 1e-12)
    return cv2.Rodrigues(np.array([-y, x, 0.0]) * (math.atan2(sine, z) / sine))[0]


def register(capture: Capture, rough: Pose, mean: MeanFace) -> tuple[Pose, FrontalFace]:
    near = capture.around(rough.origin_mm, FACE_REACH_MM)
    z_mm = float(rough.origin_mm[2])
    within = (near.range_mm > max(z_mm - _BEFORE_MM, 0)) & (near.range_mm < z_mm + _BEHIND_MM)
    range_mm, noise_mm = despike(cv2.copyTo(near.range_mm, within.view(np.uint8)))
    across, down = (each / PIXEL_MM for each in near.camera.pixel_mm_at(z_mm + _CHEEKS_BEHIND_MM))
    range_mm = resample_range(range_mm, across, down)
    rows, columns = (np.arange(side, dtype=np.float32) for side in range_mm.shape)
    cloud_mm = near.camera.resampled(across, down).unproject(columns, rows[:, None], range_mm).transpose(2, 0, 1)
    pose = _fit(_measured(cloud_mm[:, ::2, ::2]), rough, mean)
    relief_mm, measured = _relief(_in_face(pose, _measured(cloud_mm)), mean)
    steady_mm = mean.range_mm + cv2.GaussianBlur(relief_mm, (9, 9), 1.5)  # Noise in range would ripple the portrait.
    portrait = _portrait(near, pose, steady_mm, across)
    light = median(portrait[INNER_FACE])
    return pose, FrontalFace(
        range_mm=mean.range_mm + relief_mm,
        relief_mm=relief_mm,
        measured=measured,
        portrait=portrait / max(light, 1e-3),
        light=light,
        noise_mm=noise_mm * min(across, 1.0),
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
    x, y, _ = _in_face(pose, points_mm)
    points_mm = points_mm.compress(x * x + y * y < _FITTED_RADIUS_MM**2, axis=1)
    partners, deformation = _partners(mean), np.zeros(_MODES, np.float32)
    for reach_mm, stride, damping in zip(_ICP_REACH_MM, _ICP_STRIDES, _DAMPING, strict=True):
        local_mm = _in_face(pose, points_mm[:, ::stride])
        column, row = (local_mm[:2] / PIXEL_MM + (_NOSE_TIP_PX + 0.5)).astype(np.intp)
        behind = np.ravel_multi_index((row, column), (ROWS, COLUMNS), mode="clip")
        terms = partners.take(behind, axis=0).T.copy()
        normals, modes_mm, gaps_mm, trust = terms[3:6], terms[6:-2], terms[-2], terms[-1]
        gaps_mm -= np.add.reduce(local_mm * normals)
        trust *= np.maximum(1 - np.square((deformation @ modes_mm - gaps_mm) / reach_mm), 0)
        weighted = terms[:-1] * trust
        equations = (weighted @ weighted.T)[:-1].astype(float) * stride
        step = cv2.solve(equations[:, :-1] + damping, equations[:, -1:])[1].ravel()
        rotation = pose.rotation @ cv2.Rodrigues(step[:3])[0].T
        pose, deformation = Pose(rotation, pose.origin_mm - rotation @ step[3:6]), step[6:].astype(np.float32)
    return pose


@lru_cache(maxsize=1)
def _partners(mean: MeanFace) -> Array:
    """A row for each pixel: how far three turns, three shifts and each mode move its tangent plane, then that plane's
    offset, and last the root of its rigidity.
    """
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
    turns = Y_MM * nz - z * ny, z * nx - X_MM * nz, X_MM * ny - Y_MM * nx
    offset_mm = X_MM * nx + Y_MM * ny + mean.range_mm * nz
    columns = [each.ravel() for each in (*turns, nx, ny, nz, *modes_mm, offset_mm, weights)]
    return np.stack(columns, axis=1, dtype=np.float32)


def _relief(points_mm: Array, mean: MeanFace) -> tuple[Array, Array]:
    """Each point's height over the mean face, shared among its four nearest pixels."""
    x, y = points_mm[:2] / PIXEL_MM + _NOSE_TIP_PX
    on_grid = points_mm.compress((x > -1) & (y > -1) & (x < COLUMNS) & (y < ROWS), axis=1)
    pixels = on_grid[:2] / PIXEL_MM + _NOSE_TIP_PX
    heights_mm = on_grid[2] - sample(mean.range_mm, pixels.T)
    skin = np.abs(heights_mm) < _SKIN_REACH_MM
    x, y, heights_mm = pixels[0][skin] + 1, pixels[1][skin] + 1, heights_mm[skin]
    left, top = np.floor(x), np.floor(y)
    dx, dy = x - left, y - top
    index = ((top * _PADDED_COLUMNS + left).astype(np.intp) + _CORNERS).ravel()
    shares = (np.array([1 - dy, dy])[:, None] * np.array([1 - dx, dx])).reshape(4, -1)
    sums = np.zeros((2, _PADDED_ROWS, _PADDED_COLUMNS), np.float32)
    for summed, each in zip(sums, (shares, shares * heights_mm), strict=True):
        np.add.at(summed.ravel(), index, each.ravel())
    weight, total = sums[:, 1:-2, 1:-2]
    return fill_holes(total, weight), np.minimum(cv2.blur(weight, (3, 3)) * 2.5, 1)


def _portrait(capture: Capture, pose: Pose, range_mm: Array, zoom: float) -> Array:
    grey = grey_portrait(capture.portrait)
    darkest, brightest, *_ = cv2.minMaxLoc(grey)
    if darkest == brightest:  # Rounding would leave a faint pattern, which jets of unit length would magnify.
        return np.full((ROWS, COLUMNS), grey.flat[0])
    scale = capture.portrait_scale
    shrink = min(zoom / float(scale[0]) * 1.3, 1.0)
    if min(grey.shape) * shrink >= 1:
        grey = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    face_mm = np.array([X_MM, Y_MM, range_mm]).reshape(3, -1)
    points_mm = pose.rotation.astype(np.float32) @ face_mm + pose.origin_mm.astype(np.float32)[:, None]
    pixels = capture.camera.project(points_mm.T).T
    x, y = ((pixels + 0.5) * (scale[:, None] * shrink) - 0.5).astype(np.float32).reshape(2, ROWS, COLUMNS)
    return np.maximum(cv2.remap(grey, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), 0)
