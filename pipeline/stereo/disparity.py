"""How far left each pixel of a rectified left image lies in the right one. 0 is unknown."""

import cv2
import numpy as np

from pipeline.arrays import Array

_BLOCK_PX = 5
# OpenCV's advice for the penalties on a step of one pixel and of more.
_SMALL_STEP, _LARGE_STEP = 8 * _BLOCK_PX**2, 32 * _BLOCK_PX**2
# A match must agree to this with the one that the right image's pixel finds for itself.
_LEFT_RIGHT_PX = 1
_SMALLEST_PATCH_PX = 100
# In grey levels squared a pixel squared: what a sensor's noise alone gives. It stays a step where there is no texture.
_NOISE_SLOPE = 0.1


def match(left: Array, right: Array, most_px: int) -> Array:
    """Semi-global matching, checked left against right."""
    count = -(-most_px // 16) * 16
    matcher = cv2.StereoSGBM.create(
        numDisparities=count,
        blockSize=_BLOCK_PX,
        P1=_SMALL_STEP,
        P2=_LARGE_STEP,
        disp12MaxDiff=_LEFT_RIGHT_PX,
        preFilterCap=31,
        uniquenessRatio=10,
        speckleWindowSize=_SMALLEST_PATCH_PX,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    # It leaves the first `count` columns unmatched, and answers in sixteenths.
    left, right = (cv2.copyMakeBorder(image, 0, 0, count, 0, cv2.BORDER_CONSTANT) for image in (left, right))
    disparity_px = matcher.compute(left, right)[:, count:].astype(np.float32) / 16
    in_both_views = disparity_px <= np.arange(disparity_px.shape[1])
    return np.maximum(disparity_px, 0) * in_both_views


def textured(image: Array) -> Array:
    """Where there is anything to match. Over a plain wall, SGBM would carry on the range of whoever is before it."""
    return cv2.blur(cv2.Sobel(image, cv2.CV_32F, 1, 0, scale=1 / 8) ** 2, (7, 7)) > _NOISE_SLOPE


def refine(left: Array, right: Array, disparity_px: Array, window_px: float) -> Array:
    """SGBM leans towards whole pixels, which terraces a cheek. Lucas-Kanade steps from its smoothed answer do not."""

    def local_mean(image: Array) -> Array:
        return cv2.GaussianBlur(image, (2 * round(2.3 * window_px) + 1,) * 2, window_px)

    known = (disparity_px > 0).astype(np.float32)
    support = local_mean(known) + 1e-6
    pixels: Array = np.indices(left.shape, np.float32)
    # Without their local means, the two cameras' exposures need not agree.
    left, right = (image - local_mean(image) for image in (left.astype(np.float32), right.astype(np.float32)))
    slope = cv2.Sobel(left, -1, 1, 0, scale=1 / 8) * known
    strength = local_mean(slope * slope) + _NOISE_SLOPE
    refined_px = disparity_px
    for _ in range(2):
        refined_px = local_mean(refined_px * known) / support
        misfit = cv2.remap(right, pixels[1] - refined_px, pixels[0], cv2.INTER_LINEAR) - left
        refined_px += np.clip(local_mean(slope * misfit) / strength, -0.5, 0.5)
    # At an edge the smoothing has mixed two surfaces.
    return refined_px * (known * (np.abs(refined_px - disparity_px) < 1.5))
