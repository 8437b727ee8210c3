"""The one image that colours a whole scene: the face seen from the front, above a row of tiles for all else."""

from enum import IntEnum

import numpy as np

from pipeline.arrays import Array

SIDE = 256  # At one pixel a millimetre of the mean head.
TILE = 32
_NOSE_TIP_PX = np.array([128, 150], np.float32)
X_MM, Y_MM = (np.mgrid[:SIDE, :SIDE][::-1] - _NOSE_TIP_PX[:, None, None]).astype(np.float32)


class Tile(IntEnum):
    EYE = 0
    MOUTH = 1
    TEETH = 2
    HAIR = 3
    CLOTH = 4
    FRAME = 5
    HAND = 6
    ROOM = 7

    @property
    def area(self) -> tuple[slice, slice]:
        return slice(SIDE, SIDE + TILE), slice(self * TILE, (self + 1) * TILE)

    def at(self, offsets_px: Array) -> Array:
        """Atlas positions, from the tile's centre."""
        centre = np.array([(self + 0.5) * TILE - 0.5, SIDE + TILE / 2 - 0.5])
        return centre + np.clip(offsets_px, 2 - TILE / 2, TILE / 2 - 2)


def on_face(points_mm: Array) -> Array:
    """Atlas positions of points on the mean head."""
    return np.clip(points_mm[..., :2] + _NOSE_TIP_PX, 0, SIDE - 2)
