"""From a portrait of any size, depth and exposure to the small upright picture that face networks are trained on."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.resampling import DISPLAY_GAMMA

SIDE_PX = 112
# ArcFace's template as x + iy: eye centres, nose tip, mouth corners, the image's left first.
TEMPLATE_PX = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j, 70.7299 + 92.2041j]
)
# Eyes to mouth: skin, whatever the hair and the background are.
METERED = np.s_[40:100, 32:80]
# The lit skin, taken as the upper quartile there, is brought to this level. On real infrared faces 120 to 170 did
# equally well; 210 clipped highlights and did worse.
SKIN_LEVEL = 140.0


def aligned_face(portrait: Array, five_points_px: Array) -> Array | None:
    """112 x 112 x RGB in float32, 0-255. None if the points outline no face, or the portrait is blank there."""
    points = np.asarray(five_points_px, np.float64) @ [1, 1j]
    # The least-squares similarity from the points to the template, as in the networks' training.
    centred = points - points.mean()
    agreement = np.vdot(centred, TEMPLATE_PX)
    if not np.isfinite(points).all() or abs(agreement) < 1:
        return None
    step = np.vdot(centred, centred) / agreement
    face = _resample(portrait, step, points.mean() - step * TEMPLATE_PX.mean())
    if portrait.dtype == np.uint16:
        # The networks learnt from photographs. Exponents from 0.45 to 1 all gave under 0.05% EER on real faces.
        face **= 1 / DISPLAY_GAMMA
    # One gain for all colours, set by the brightest, so that the hue of the skin survives unclipped.
    levels = np.sort(np.maximum.reduce(cv2.split(face[METERED])), axis=None)
    dark, lit = levels[len(levels) // 100], levels[len(levels) * 3 // 4]
    if lit <= dark * 1.001:
        return None
    return np.broadcast_to(np.minimum(face * np.float32(SKIN_LEVEL / lit), 255), (SIDE_PX, SIDE_PX, 3))


def _resample(portrait: Array, step: complex, origin: complex) -> Array:
    """Pixel x + iy of the result comes from step * (x + iy) + origin in the portrait."""
    corners = origin + step * (SIDE_PX + 4) * np.array([0, 1, 1j, 1 + 1j]) - step * (2 + 2j)
    corners_px = np.column_stack([corners.real, corners.imag])
    size = np.array(portrait.shape[1::-1])
    start = np.clip(corners_px.min(axis=0) - 2, 0, size - 1).astype(int)
    stop = np.clip(corners_px.max(axis=0) + 3, start + 1, size).astype(int)
    region = portrait[start[1] : stop[1], start[0] : stop[0]].astype(np.float32)
    # Warping only samples, so a large face is first averaged down to about its final size.
    shrunk_size = np.ceil((stop - start) / max(abs(step), 1)).astype(int)
    shrunk = cv2.resize(region, shrunk_size, interpolation=cv2.INTER_AREA)
    to_shrunk = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    to_shrunk[:, 2] += 0.5 - start
    to_shrunk *= (shrunk_size / (stop - start))[:, None]
    to_shrunk[:, 2] -= 0.5
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    face = cv2.warpAffine(shrunk, to_shrunk, (SIDE_PX, SIDE_PX), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.atleast_3d(np.maximum(face, 0))
