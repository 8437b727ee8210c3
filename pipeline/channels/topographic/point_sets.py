"""Sets of points on the frontal grid as features, and Baddeley's form of the Hausdorff distance between two."""

import cv2
import numpy as np

from pipeline.arrays import Array
from pipeline.channels.comparers import Comparer
from pipeline.frontal import INNER_FACE, PIXEL_MM

# The report cuts distances at 10 pixels, and a pixel of its scanner is about 0.6 mm on a face.
CUT_MM = 6.0
# Every other pixel each way: a quarter of the work, at the same error rates.
_COMPARED = INNER_FACE & (np.indices(INNER_FACE.shape) % 2 == 0).all(axis=0)


def blurred(image: Array, spread_mm: float) -> Array:
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), spread_mm / PIXEL_MM)


def compared_part(images: Array) -> Array:
    """Of one image or a stack, as a vector."""
    return images[..., _COMPARED].ravel()


def for_correlation(image: Array) -> Array:
    """Features whose cosine is Pearson's correlation."""
    values = compared_part(image).astype(np.float32)
    return values - values.mean()


def for_hausdorff(*point_sets: Array) -> Array:
    """The distance from each pixel to each set, cut at CUT_MM, and last the cut itself.

    The last value keeps the scale when the vector is set to unit length, and when several are pooled into their mean.
    """
    elsewhere = (np.uint8(1) - (points & INNER_FACE) for points in point_sets)
    maps_px = np.stack([cv2.distanceTransform(each, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) for each in elsewhere])
    return np.append(np.minimum(compared_part(maps_px), CUT_MM / PIXEL_MM) * PIXEL_MM, [CUT_MM]).astype(np.float32)


def _baddeley_likeness(matrix: Array, embedding: Array) -> Array:
    """1 less Baddeley's distance as a share of the cut. The power is the report's, 6."""
    cuts, cut = matrix[:, -1:], embedding[-1]
    squares = np.square(matrix[:, :-1] / np.maximum(cuts, 1e-12) - embedding[:-1] / max(cut, 1e-12))
    distances = (np.einsum("ij,ij,ij->i", squares, squares, squares) / squares.shape[1]) ** (1 / 6)
    return (1 - distances) * (cuts[:, 0] * cut > 0)


BADDELEY = Comparer(
    likeness=_baddeley_likeness,
    overlaps=lambda matrix: np.array([_baddeley_likeness(matrix, row).sum() for row in matrix]),
)
